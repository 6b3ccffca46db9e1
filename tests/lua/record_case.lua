-- Runs a module in Torch7 and records the case that tests/support/cases.h reads.

local oracle = require 'oracle'

local function randomLike(value)
  if torch.isTensor(value) then return oracle.round(torch.randn(value:size())):typeAs(value) end
  local items = {}
  for i, item in ipairs(value) do items[i] = randomLike(item) end
  return items
end

-- Returns {model, input, output, gradOutput, gradInput, gradParameters}, with the model as it was
-- before the run. Options: `forwardOnly`; `indices`, for an input that gets no gradient.
return function(model, input, options)
  options = options or {}
  local case = {model = model:clone(), input = oracle.copy(input)}
  local fed = oracle.copy(input)
  case.output = oracle.copy(model:forward(fed))
  if options.forwardOnly then return case end

  case.gradOutput = randomLike(case.output)
  model:zeroGradParameters()
  local gradInput = model:backward(fed, oracle.copy(case.gradOutput))
  if not options.indices then case.gradInput = oracle.copy(gradInput) end
  case.gradParameters = oracle.copy(select(2, model:parameters()) or {})
  return case
end
