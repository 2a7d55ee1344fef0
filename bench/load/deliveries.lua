-- Posts deliveries, each with a new id and key. Arguments: a file of templates, a file of keys to use before random
-- ones, a seed, and optionally how many to send. All but the ids is prepared at the start, as wrk shares the processor.
local random, format = math.random, string.format
local templates, keys, sent = {}, {}, 0

local function uuid()
  return format("%08x-%04x-4%03x-%04x-%04x%08x", random(0, 0xffffffff), random(0, 0xffff), random(0, 0xfff),
    random(0x8000, 0xbfff), random(0, 0xffff), random(0, 0xffffffff))
end

local function report(acknowledged, failed, seconds)
  io.write(format('\n{"acknowledged":%d,"failed":%d,"seconds":%f}\n', acknowledged, failed, seconds))
end

-- wrk can only run for a time, so hold each connection back once enough are on their way, and leave at the last answer.
local function stop_after(count)
  local released, answered, failed = 0, 0, 0
  function delay()
    released = released + 1
    return released > count and 1e9 or 0
  end
  function response(status)
    answered = answered + 1
    if status ~= 200 then failed = failed + 1 end
    if answered == count then
      report(answered - failed, failed, 0)
      os.exit(0)
    end
  end
end

function init(args)
  for body in io.lines(args[1]) do
    local whole = wrk.format("POST", nil, { ["Content-Type"] = "application/json" }, body)
    templates[#templates + 1] = { whole:match("^([^@]*)@+([^~]*)~+(.*)$") }
  end
  for key in io.lines(args[2]) do keys[#keys + 1] = key end
  math.randomseed(tonumber(args[3]))
  if args[4] then stop_after(tonumber(args[4])) end
end

-- wrk makes one request to inspect and never sends it. It is number 0, which has no key.
function request()
  local parts, key = templates[sent % #templates + 1], keys[sent] or uuid()
  sent = sent + 1
  return parts[1] .. uuid() .. parts[2] .. key .. parts[3]
end

function done(summary)
  local errors = summary.errors
  local failed = errors.status + errors.connect + errors.read + errors.write + errors.timeout
  report(summary.requests - errors.status, failed, summary.duration / 1e6)
end
