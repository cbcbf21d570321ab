-- Run one command on a whole list, which may be empty, or longer than Lua unpacks at once.
local function call_for_all(command, name, list)
  for first = 1, #list, 2000 do
    redis.call(command, name, unpack(list, first, math.min(first + 1999, #list)))
  end
end

local function push_pair(list, first, second)
  local length = #list
  list[length + 1], list[length + 2] = first, second
end
