-- For wrk: asks for a random user and attribute of seed.sql. The 404s are the absent rows.
function request()
  local path = "/users/" .. math.random(1000000) .. "/attributes/" .. math.random(0, 4)
  return wrk.format("GET", path)
end
