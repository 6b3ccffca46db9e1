-- Trains the checkpoint arg[1] for five steps on the input of its case, in double precision, and
-- writes the outputs of each step, and then those in evaluation, to the file arg[2].

local oracle = require 'oracle'
oracle.need('nngraph', 'rnn')

local saved = torch.load(arg[1])
local model = (saved.model or saved.protos and saved.protos.rnn or saved):double()
local input = oracle.copy(torch.load((arg[1]:gsub('t7$', 'case.t7'))).input, 'torch.DoubleTensor')
local record = {rate = 0.002, outputs = {}}

local parameters, gradients = model:getParameters()
model:training()
for step = 1, 5 do
  gradients:zero()
  record.outputs[step] = oracle.copy(model:forward(input))
  model:backward(input, oracle.copy(record.outputs[step]))
  parameters:add(-record.rate, gradients)
end
model:evaluate()
table.insert(record.outputs, oracle.copy(model:forward(input)))
torch.save(arg[2], record)
