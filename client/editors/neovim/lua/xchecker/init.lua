-- What a user's config calls.

local M = {}

---@class xchecker.Options
---@field command? string The path of xc
---@field stream? boolean Whether the window opens when a model begins to write

---@type xchecker.Options
M.options = { command = "xc", stream = true }

---@param options? xchecker.Options
function M.setup(options)
  M.options = vim.tbl_extend("force", M.options, options or {})
end

--- "csv-export: design" for each running job, or nothing.
---@return string
function M.statusline()
  return table.concat(require("xchecker.stream").running(), "  ")
end

return M
