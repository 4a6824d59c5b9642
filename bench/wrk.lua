-- Sends the lines of a file in turn, each "METHOD PATH BODY", starting after so many of them.

---@type string[]
local requests = {}
---@type integer
local sent = 0

---@param args string[] the file, and how many requests were sent before
function init(args)
  for line in io.lines(args[1]) do
    local method, path, body = line:match("^(%S+) (%S+) (.*)$")
    if body == "" then
      requests[#requests + 1] = wrk.format(method, path)
    else
      requests[#requests + 1] = wrk.format(method, path, { ["Content-Type"] = "application/json" }, body)
    end
  end
  sent = tonumber(args[2])
end

---@return string
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

---@param summary { requests: integer, duration: integer, errors: table<string, integer> }
function done(summary)
  local e = summary.errors
  io.write(string.format("summary: %d %d %d\n", summary.requests, summary.duration, e.connect + e.read + e.write + e.status + e.timeout))
end
