--!strict
-- Each feature is a file of its own. Remove a line to switch one off.

-- Protection comes first, so that land stays guarded even if a later file fails.
require("./protection")
require("./claimCommands")
require("./homes")
require("./teleports")
require("./chat")
require("./kits")
require("./restart")
