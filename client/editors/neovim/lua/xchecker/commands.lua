-- The verbs of :Xc.

local server = require("xchecker.server")
local spec = require("xchecker.spec")

local M = {}

--- The one that the words name, as far as they do, and else the current buffer's.
---@param words string[] A spec and a phase
---@param phase? string For words with no phase
---@return xchecker.Document
local function named(words, phase)
  local current = spec.of_buffer(0)
  local root, id = spec.root(), words[1] or (current and current.id)
  if not root or not id then
    error("open one of a spec's documents, or name a spec of this project", 0)
  elseif not vim.list_contains(spec.ids(), id) then
    error("there is no spec named " .. id, 0)
  end
  phase = words[2] or phase or (current and current.phase) or "requirements"
  return { root = root, id = id, phase = phase }
end

---@param command string
---@param phase? string
---@return fun(words: string[])
local function on_a_document(command, phase)
  return function(words)
    server.execute(command, named(words, phase))
  end
end

---@param command string
---@return fun(words: string[])
local function with_text(command)
  return function(words)
    if #words == 0 then
      error("name the task, or say what to change", 0)
    end
    server.execute(command, named({}), table.concat(words, " "))
  end
end

---@type table<string, fun(words: string[])>
local take_a_spec = {
  run = on_a_document("run", "final"),
  approve = on_a_document("approve"),
  preview = on_a_document("previewFixups"),
  apply = on_a_document("applyFixups"),
  cancel = on_a_document("cancel"),
  open = function(words)
    vim.cmd.edit(vim.fn.fnameescape(spec.path(named(words))))
  end,
}

---@type table<string, fun(words: string[])>
local verbs = vim.tbl_extend("error", take_a_spec, {
  revise = with_text("revise"),
  done = with_text("finishTask"),
  reopen = with_text("reopenTask"),
  output = function()
    require("xchecker.stream").open()
  end,
})

local names = vim.fn.sort(vim.tbl_keys(verbs))

---@param words string[]
function M.run(words)
  local verb = verbs[words[1]]
    or function()
      error("the verbs are " .. table.concat(names, ", "), 0)
    end
  local worked, problem = pcall(verb, vim.list_slice(words, 2))
  if not worked then
    vim.notify("xchecker: " .. tostring(problem), vim.log.levels.ERROR)
  end
end

---@param lead string
---@param line string
---@return string[]
function M.complete(lead, line)
  local words = vim.split(vim.trim(line .. "."), "%s+")
  local choices = {}
  if #words == 2 then
    choices = names
  elseif take_a_spec[words[2]] then
    choices = #words == 3 and spec.ids() or #words == 4 and spec.phases or {}
  end
  return vim.tbl_filter(function(choice)
    return vim.startswith(choice, lead)
  end, choices)
end

return M
