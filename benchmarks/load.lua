-- For wrk. Arguments: a file of "path<TAB>body<TAB>header..." lines, and the seconds for which to send them in a loop.
-- Sending stops before wrk does, so that no call is left in flight and the answered ones can be counted exactly.
local ffi = require("ffi")
ffi.cdef("typedef struct { long seconds, nanoseconds; } moment; int clock_gettime(int, moment *);")
local moment = ffi.new("moment")
local requests, sent, deadline = {}, 0, 0

local function now()
  ffi.C.clock_gettime(1, moment)
  return tonumber(moment.seconds) + tonumber(moment.nanoseconds) / 1e9
end

function init(arguments)
  for line in io.lines(arguments[1]) do
    local headers = {["Content-Type"] = "application/json", ["Accept"] = "application/json, text/event-stream"}
    local path, body, further = line:match("([^\t]*)\t([^\t]*)(.*)")
    for name, value in further:gmatch("\t([^:]+): ([^\t]*)") do
      headers[name] = value
    end
    requests[#requests + 1] = wrk.format("POST", path, headers, body)
  end
  deadline = now() + tonumber(arguments[2])
end

function delay()
  return now() < deadline and 0 or 1e7
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format('\n{"answered": %d, "failed": %d, "median": %f, "p99": %f}\n', summary.requests,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout,
    latency:percentile(50) / 1000, latency:percentile(99) / 1000))
end
