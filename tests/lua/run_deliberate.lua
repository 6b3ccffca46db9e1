-- Holds deliberately edited files to their promises, with Torch7's own modules as the judge.
-- Usage: run_deliberate.lua LIST PACKAGE...
-- Each line of LIST has a name, an edit, the paths of the model and of the module, and the files of
-- the original, the result and an input, and whether the gradients are exact.

local oracle = require 'oracle'

local tolerance = 1e-4

local function follow(value, path)
  for name, index in path:gmatch('([%a_][%w_]*)%[?(%d*)') do
    value = value[name]
    if index ~= '' then value = value[tonumber(index)] end
  end
  return value
end

local function numbersOf(value, into)
  if torch.isTensor(value) then
    table.insert(into, value:contiguous():view(-1):double():clone())
  else
    for _, item in ipairs(value) do numbersOf(item, into) end
  end
  return into
end

local function expectSame(found, wanted, what)
  local function joined(value) return torch.cat(numbersOf(value, {}), 1) end
  oracle.compare(joined(found), joined(wanted), tolerance, what)
end

local function forward(model, input)
  if model.forget then model:forget() end
  if model.resetStates then model:resetStates() end
  return oracle.copy(model:forward(oracle.copy(input)))
end

local function inEvaluation(model, input)
  model:evaluate()
  return forward(model, input)
end

local promises = {}

function promises.evaluate(original, _, edited, input)
  for _, module in ipairs(edited:listModules()) do assert(module.train == false, 'a module trains') end
  expectSame(forward(edited, input), inEvaluation(original, input), 'output')
end

function promises.training(original, _, edited, input)
  for _, module in ipairs(edited:listModules()) do assert(module.train == true, 'a module is frozen') end
  original:training()
  torch.manualSeed(1)
  local wanted = forward(original, input)
  torch.manualSeed(1)
  expectSame(forward(edited, input), wanted, 'output')
end

promises['cut-after'] = function(original, module, edited, input)
  local activations = {}
  local updateOutput = module.updateOutput
  module.updateOutput = function(self, x)
    table.insert(activations, oracle.copy(updateOutput(self, x)))
    return self.output
  end
  inEvaluation(original, input)
  expectSame(inEvaluation(edited, input), activations, 'activation')
end

function promises.remove(original, module, edited, input)
  module.updateOutput = function(self, x)
    self.output = oracle.copy(x)
    return self.output
  end
  expectSame(inEvaluation(edited, input), inEvaluation(original, input), 'output')
end

local function keepsOutput(original, _, edited, input)
  expectSame(inEvaluation(edited, input), inEvaluation(original, input), 'output')
end
promises['remove-dropout'] = keepsOutput
promises['fold-batchnorm'] = keepsOutput
promises.gpu = keepsOutput

promises.set = function(original, module, edited, input)
  module.p = 0.25
  keepsOutput(original, module, edited, input)
end

-- The gradient of the sum of the outputs, weighted at random, against a finite difference.
local function checkTraining(model, input, isExact)
  model:double():training()
  input = oracle.copy(input, 'torch.DoubleTensor')
  local parameters, gradients = model:getParameters()
  local function pass()
    torch.manualSeed(2)
    return forward(model, input)
  end
  local weights = pass()
  local function draw(value)
    if torch.isTensor(value) then return value:uniform(-1, 1) end
    for _, item in ipairs(value) do draw(item) end
  end
  draw(weights)
  if parameters:nElement() > 0 then gradients:zero() end
  pass()
  model:backward(input, oracle.copy(weights))
  if parameters:nElement() == 0 or not isExact then return end
  local direction = parameters:clone():normal()
  local claimed = gradients:dot(direction)
  local function loss(step)
    parameters:add(step, direction)
    local value = torch.cat(numbersOf(pass(), {}), 1):dot(torch.cat(numbersOf(weights, {}), 1))
    parameters:add(-step, direction)
    return value
  end
  local step = 1e-8
  oracle.compare(claimed, (loss(step) - loss(-step)) / (2 * step), 1e-2, 'the gradient')
end

for line in io.lines(arg[1]) do
  local name, edit, modelPath, modulePath, originalFile, editedFile, inputFile, isExact =
    line:match(('([^\t]*)\t'):rep(7) .. '(.*)')
  oracle.check(name, function()
    oracle.need(unpack(arg, 2))
    local original, input = torch.load(originalFile), torch.load(inputFile)
    if follow(original, modelPath).networkClones then oracle.skip('its forward takes a Batch of OpenNMT') end
    promises[edit](follow(original, modelPath), follow(original, modulePath),
                   follow(torch.load(editedFile), modelPath), input)
    -- Some originals cannot be trained either.
    if pcall(checkTraining, follow(torch.load(originalFile), modelPath), input, isExact == 'true') then
      checkTraining(follow(torch.load(editedFile), modelPath), input, isExact == 'true')
    end
  end)
end
