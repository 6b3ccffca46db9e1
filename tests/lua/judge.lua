-- Judges whether changed models behave as their originals do.
--
--   judge.lua MODE FILE PACKAGE...
--
-- FILE holds a list of {name, case, original, changed, forwardOnly}, with the last two as serialised
-- models. In the mode `once` each runs forward and backward; in `train` each takes four steps of SGD.

local oracle = require 'oracle'
local packages = {unpack(arg, 3)}

local function modelIn(bytes)
  local value = torch.deserialize(bytes)
  return torch.isTypeOf(value, 'nn.Module') and value or value.model or value.protos.rnn
end

local function classOf(model)
  local parameters = model:parameters()
  return parameters and parameters[1] and parameters[1]:type()
end

local function pass(model, case, forwardOnly, class)
  local input = oracle.copy(case.input, class)
  local results = {oracle.copy(model:forward(input))}
  if forwardOnly or not case.gradOutput then return results end
  model:zeroGradParameters()
  local gradInput = model:backward(input, oracle.copy(case.gradOutput, class))
  results[2] = case.gradInput and {oracle.copy(gradInput)} or {}
  return results
end

local modes = {}

function modes.once(bytes, item)
  local model = modelIn(bytes)
  torch.manualSeed(1)
  local results = pass(model, item.case, item.forwardOnly)
  if results[2] then results[3] = oracle.copy(select(2, model:parameters()) or {}) end
  return results
end

function modes.train(bytes, item)
  local model = modelIn(bytes)
  local class, parameters, gradients = classOf(model), model:getParameters()
  local results = {}
  item.case.gradOutput = item.case.gradOutput or pass(modelIn(bytes), item.case, true, class)[1]
  for step = 1, 5 do
    torch.manualSeed(step)
    results[step] = pass(model, item.case, step == 5, class)
    parameters:add(-0.01 / (1 + gradients:norm()), gradients)
  end
  return results
end

oracle.check('packages', function() oracle.need(unpack(packages)) end)
if not pcall(oracle.need, unpack(packages)) then return end
for _, item in ipairs(torch.load(arg[2])) do
  oracle.check(item.name, function()
    local ok, expected = pcall(modes[arg[1]], item.original, item)
    if not ok then oracle.skip('the original fails: ' .. tostring(expected)) end
    oracle.compare(modes[arg[1]](item.changed, item), expected, arg[1] == 'once' and 1e-6 or 1e-3, 'result')
  end)
end
