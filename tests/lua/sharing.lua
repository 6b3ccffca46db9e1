-- Runs models with shared buffers beside their originals.
-- Arguments: FOLDER, PACKAGES with commas between, then the names that sharing_models.lua was given.
-- Beside each NAME.t7 lie NAME.inference.t7 and NAME.clones.t7, which Wick made of it.

local oracle = require 'oracle'

-- On tensors this small, threads only wait for each other.
torch.setnumthreads(1)

local folder = arg[1]
local tolerance = 1e-6
local stepCount = 3
local marks = {output = 'outputSharedIdx', gradInput = 'gradInputSharedIdx'}

local function map(value, change)
  if torch.isTensor(value) then return change(value) end
  if torch.type(value) ~= 'table' then return value end
  local changed = {}
  for i, item in ipairs(value) do changed[i] = map(item, change) end
  return changed
end

-- Other data of the same shape and values, so that indices stay valid and roots stay real.
local function rolled(value, by)
  return map(value, function(tensor)
    local flat, count = tensor:clone():view(-1), tensor:nElement()
    local order = torch.range(by, by + count - 1):remainder(count):add(1):long()
    return flat:index(1, order):viewAs(tensor)
  end)
end

local function doubled(value, dimensionOf)
  return map(value, function(tensor) return torch.cat(tensor, tensor, dimensionOf(tensor)) end)
end

local function forward(model, input, seed)
  torch.manualSeed(seed)
  return model:forward(oracle.copy(input))
end

-- Calls of several sizes, larger and smaller in turn, on one shared model.
local function checkInference(original, shared, input)
  local inputs = {input, rolled(input, 1)}
  for _, dimensionOf in ipairs({function() return 1 end, function(t) return t:dim() end}) do
    local larger = doubled(rolled(input, #inputs), dimensionOf)
    local probe = original:clone()
    local fits = pcall(function()
      for _, each in ipairs({input, larger, input}) do forward(probe, each, 1) end
    end)
    if fits then
      table.insert(inputs, larger)
      table.insert(inputs, rolled(input, #inputs))
    end
  end
  for _, mode in ipairs({'evaluate', 'training'}) do
    original[mode](original)
    shared[mode](shared)
    for call, each in ipairs(inputs) do
      oracle.compare(forward(shared, each, call), forward(original, each, call), tolerance,
                     ('the output of call %d after %s()'):format(call, mode))
    end
  end
  return #inputs > 2
end

-- What OpenNMT's Sequencer does with the marks when it makes a clone.
local function alias(clones)
  local buffers = {}
  for _, clone in ipairs(clones) do
    clone:apply(function(module)
      for field, mark in pairs(marks) do
        if module[mark] then
          buffers[module[mark]] = buffers[module[mark]] or module[field]
          module[field] = buffers[module[mark]]
        end
      end
    end)
  end
end

-- Marks every output too, whatever reads it.
local function markAllOutputs(model)
  local count = 0
  model:apply(function(module)
    count = count + 1
    module.outputSharedIdx = module.outputSharedIdx or count
  end)
end

local function gradientFor(output, step)
  torch.manualSeed(100 + step)
  return map(output, function(tensor) return torch.randn(tensor:size()):typeAs(tensor) end)
end

-- Backpropagation through time. Nothing is copied, so what a later step overwrites shows.
local function unroll(clones, input)
  local inputs, results = {}, {}
  for step, clone in ipairs(clones) do
    inputs[step] = rolled(input, step)
    torch.manualSeed(step)
    results[step] = {clone:forward(inputs[step])}
  end
  for step = #clones, 1, -1 do
    local clone, result = clones[step], results[step]
    clone:zeroGradParameters()
    result[2] = clone:backward(inputs[step], gradientFor(result[1], step)) or {}
    result[3] = select(2, clone:parameters()) or {}
  end
  return results
end

local function clonesOf(model)
  local clones = {}
  for step = 1, stepCount do clones[step] = model:clone() end
  return clones
end

local function checkClones(original, marked, input)
  local plain, shared = clonesOf(original), clonesOf(marked)
  -- The second round has the buffers that classes make only when they first run.
  for round = 1, 2 do
    alias(shared)
    oracle.compare(unroll(shared, input), unroll(plain, input), tolerance,
                   ('round %d: steps'):format(round))
  end
end

-- The rnn package makes the clones and runs the steps itself, in an order of its own.
local function checkRecurrent(original, marked, input)
  local aliased = 0
  for _ = 1, 2 do
    oracle.compare(unroll({marked}, input), unroll({original}, input), tolerance, 'the sequence')
    marked:apply(function(module)
      if module.sharedClones and not torch.isTypeOf(module, 'nn.Recursor') then
        alias(module.sharedClones)
        aliased = aliased + #module.sharedClones
      end
    end)
  end
  assert(aliased > 2, 'there were no clones')
end

local function outputStorages(sequence)
  local seen, count = {}, 0
  for _, module in ipairs(sequence.modules) do
    local storage = torch.pointer(module.output:storage())
    if not seen[storage] then seen[storage], count = true, count + 1 end
  end
  return count
end

local function expectFailure(body, ...)
  local ok, problem = pcall(body, ...)
  assert(not ok, 'unsafe sharing went unnoticed')
  assert(problem:find('is off by'), problem)
end

for i = 3, #arg do
  local name = arg[i]
  local function check(what, edit, body)
    oracle.check(what .. ' ' .. name, function()
      for package in arg[2]:gmatch('[^,]+') do oracle.need(package) end
      local stem = folder .. '/' .. name:gsub('/', '-')
      local file = torch.load(stem .. '.t7')
      body(file.model, torch.load(('%s.%s.t7'):format(stem, edit)).model, file.input)
    end)
  end
  local function train(original, marked, input)
    original:training()
    marked:training()
    local isRecurrent = name:find('sequencer')
    return (isRecurrent and checkRecurrent or checkClones)(original, marked, input)
  end

  local resized = false
  check('inference', 'inference', function(...) resized = checkInference(...) end)
  check('resized', 'inference', function() assert(resized, 'no other size was run') end)
  if name == 'checkpoints/unet-inplace-skip' then
    check('one storage', 'inference', function(original, shared, input)
      local storage = shared:parameters()[1].new(1):storage()
      for _, module in ipairs(shared:findModules('nn.SpatialConvolution')) do
        module.output:set(storage)
      end
      expectFailure(checkInference, original, shared, input)
    end)
  end
  if name == 'checkpoints/convnet' then
    check('cast', 'inference', function(original, shared, input)
      local asSaved = shared:clone()
      asSaved:forward(input)
      checkInference(original:double(), shared:double(), input:double())
      assert(outputStorages(shared) == outputStorages(asSaved), 'the cast has changed the sharing')
      assert(outputStorages(shared) < outputStorages(original), 'nothing is shared')
    end)
    check('cleared', 'inference', function(original, shared, input)
      shared:clearState()
      train(original, shared, input)
    end)
  end
  check('clones', 'clones', train)
  check('all outputs', 'clones', function(original, marked, input)
    -- But for the last modules, whose outputs the caller sees.
    if name:find('^layers/') then
      markAllOutputs(nn.Sequential():add(marked:get(1)):add(marked:get(2)))
    else
      markAllOutputs(marked)
    end
    expectFailure(train, original, marked, input)
  end)
end
