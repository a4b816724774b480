--!strict
local test = require("@test")

test.case("greetings are counted across a restart", function()
	test.equal(test.join("Ada"):say("/hello"), "Hello, Ada. This is greeting number 1.")
	test.restart()
	test.contains(test.join("Ada"):say("/hello"), "number 2")
end)
