-- What the scripts that tests run in Torch7 have in common. See tests/support/torch7.h.

require 'torch'
require 'nn'

local oracle = {}

local Skip = {}

-- Ends the current check as a skip.
function oracle.skip(reason)
  error(setmetatable({reason = reason}, Skip), 0)
end

-- Requires packages, and skips the current check if this Torch7 lacks one.
function oracle.need(...)
  for _, package in ipairs({...}) do
    if not pcall(require, package) then oracle.skip('this Torch7 lacks ' .. package) end
  end
end

-- Calls `body`, and prints how it ended as a line that Torch7Checks reads.
function oracle.check(name, body)
  local ok, problem = pcall(body)
  local status, message = 'ok', ''
  if getmetatable(problem) == Skip then
    status, message = 'skip', problem.reason
  elseif not ok then
    status, message = 'fail', tostring(problem)
  end
  io.write(('check\t%s\t%s\t%s\n'):format(name, status, message:gsub('%s+', ' '):sub(1, 600)))
  io.flush()
end

-- A deep copy of tensors in tables. With `class`, the floating-point ones are cast to it.
function oracle.copy(value, class)
  if torch.isTensor(value) then
    local floating = value:type() == 'torch.FloatTensor' or value:type() == 'torch.DoubleTensor'
    return (class and floating and value:type(class) or value):clone()
  end
  if torch.type(value) ~= 'table' then return value end
  local copy = {}
  for key, item in pairs(value) do copy[key] = oracle.copy(item, class) end
  return copy
end

-- Rounds a tensor, in place, to values that single precision holds. Recorded cases then compress
-- to half, and a run in float starts from the very same numbers.
function oracle.round(tensor)
  return tensor:nElement() > 0 and tensor:copy(tensor:float()) or tensor
end

-- Raises an error unless `actual` has the tensors and numbers of `expected`, within `tolerance`
-- relative to 1 + the largest magnitude. `what` names the value in the message.
function oracle.compare(actual, expected, tolerance, what)
  if torch.type(expected) == 'table' then
    assert(torch.type(actual) == 'table' and #actual == #expected, what .. ' has another length')
    for i, item in ipairs(expected) do
      oracle.compare(actual[i], item, tolerance, ('%s[%d]'):format(what, i))
    end
  elseif type(expected) == 'number' then
    oracle.compare(torch.DoubleTensor{actual}, torch.DoubleTensor{expected}, tolerance, what)
  elseif torch.isTensor(expected) then
    assert(torch.isTensor(actual) and actual:isSameSizeAs(actual.new():resize(expected:size())),
           what .. ' has another shape')
    if expected:nElement() == 0 then return end
    local gap = (actual:double() - expected:double()):abs()
    local bound = tolerance * (1 + expected:double():clone():abs():max())
    assert(gap:le(bound):all(), ('%s is off by %g'):format(what, gap:max()))
  end
end

-- An edit may reshape a parameter, as that of nn.SpatialConvolutionMM.
local function flattened(tensors)
  if not tensors then return nil end
  local vectors = {}
  for i, tensor in ipairs(tensors) do
    vectors[i] = tensor:nElement() > 0 and tensor:contiguous():view(-1) or tensor
  end
  return vectors
end

-- Runs a case `{input, output, gradOutput, gradInput, gradParameters}` and compares the results.
-- Options: `tolerance`; `class`, the tensor class to cast the data to; `forwardOnly`.
function oracle.checkCase(model, case, options)
  local input = oracle.copy(case.input, options.class)
  oracle.compare(model:forward(input), case.output, options.tolerance, 'output')
  if options.forwardOnly or not case.gradOutput then return end
  model:zeroGradParameters()
  local gradInput = model:backward(input, oracle.copy(case.gradOutput, options.class))
  oracle.compare(gradInput, case.gradInput, options.tolerance, 'gradInput')
  local _, gradients = model:parameters()
  oracle.compare(flattened(gradients or {}), flattened(case.gradParameters), options.tolerance,
                 'gradParameters')
end

return oracle
