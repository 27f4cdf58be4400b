-- The language server, through which all else reaches the daemon.

local spec = require("xchecker.spec")

local M = {}

local START_MS = 5000

---@param root string
---@return vim.lsp.ClientConfig
local function config(root)
  return {
    name = "xchecker",
    cmd = { require("xchecker").options.command, "lsp" },
    cmd_cwd = root,
    root_dir = root,
    init_options = { events = true },
    handlers = {
      ["xchecker/event"] = function(_, event)
        require("xchecker.stream").show(event)
      end,
    },
  }
end

---@param buffer integer
function M.attach(buffer)
  local document = spec.of_buffer(buffer)
  if document then
    vim.lsp.start(config(document.root), { bufnr = buffer })
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end
end

---@param command string
---@param document xchecker.Document
---@param text? string
function M.execute(command, document, text)
  local id = vim.lsp.start(config(document.root), { attach = false })
  local client = id and vim.lsp.get_client_by_id(id)
  if
    not client or not vim.wait(START_MS, function()
      return client.initialized == true
    end)
  then
    error("the language server did not start; see :checkhealth xchecker", 0)
  end
  local argument = { uri = vim.uri_from_fname(spec.path(document)), text = text }
  local params = { command = "xchecker." .. command, arguments = { argument } }
  client:request("workspace/executeCommand", params, function(problem)
    if problem then
      vim.notify(problem.message, vim.log.levels.ERROR)
    end
  end)
end

return M
