-- Uses the plugin as a person would, and prints what it sees as one line of JSON.

local seen = {}

local function await(what, has_happened)
  assert(vim.wait(30000, has_happened, 5), "timed out waiting for " .. what)
end

local function streamed()
  for _, window in ipairs(vim.api.nvim_list_wins()) do
    local buffer = vim.api.nvim_win_get_buf(window)
    if vim.b[buffer].xchecker_stream then
      return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n")
    end
  end
  return ""
end

local function diagnostic(code)
  return vim.iter(vim.diagnostic.get(0)):find(function(found)
    return found.code == code
  end)
end

vim.cmd.runtime("plugin/xchecker.lua")
seen.completions = vim.fn.getcompletion("Xc open c", "cmdline")
vim.cmd("Xc open csv-export requirements")
await("the saved text's diagnostics", function()
  return diagnostic("open-question")
end)

vim.api.nvim_buf_set_lines(0, 17, 17, true, { "4. Café 😀 SHALL be user-friendly" })
await("the typed text's diagnostics", function()
  return diagnostic("vague-wording")
end)
local vague = diagnostic("vague-wording")
seen.line = vague.lnum
seen.words = vim.api.nvim_buf_get_text(0, vague.lnum, vague.col, vague.lnum, vague.end_col, {})
vim.cmd("silent undo")

vim.cmd("Xc run csv-export design")
local hidden = vim.api.nvim_get_current_buf()
await("text to stream", function()
  return streamed():find("# Design", 1, true)
end)
seen.statusline = require("xchecker").statusline()
seen.streamed_first = streamed()
vim.cmd.enew()
vim.fn.writefile({ "Added elsewhere." }, vim.api.nvim_buf_get_name(hidden), "a")
-- This lets the server send the rest.
vim.fn.writefile({}, assert(vim.env.GO_ON))
await("the job to end", function()
  return require("xchecker").statusline() == ""
end)
seen.streamed = streamed()
seen.hidden = vim.api.nvim_buf_get_lines(hidden, -2, -1, true)

vim.cmd("silent checkhealth xchecker")
seen.health = table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")
io.stdout:write(vim.json.encode(seen))
