-- Where a spec's documents are.

local M = {}

M.phases = { "requirements", "design", "tasks", "review", "fixup", "final" }

---@class xchecker.Document
---@field root string
---@field id string
---@field phase string

---@param buffer integer
---@return xchecker.Document?
function M.of_buffer(buffer)
  local path = vim.fs.normalize(vim.api.nvim_buf_get_name(buffer))
  local root, id, phase = path:match("^(.*)/%.xchecker/specs/([^/]+)/artifacts/%d0%-(%l+)%.md$")
  return root and { root = root, id = id, phase = phase }
end

--- That of the current buffer, else of the working directory.
---@return string?
function M.root()
  return vim.fs.root(0, ".xchecker") or vim.fs.root(vim.fn.getcwd(), ".xchecker")
end

---@return string[]
function M.ids()
  local root, ids = M.root(), {}
  if root then
    for name, kind in vim.fs.dir(root .. "/.xchecker/specs") do
      ids[#ids + 1] = kind == "directory" and name or nil
    end
  end
  table.sort(ids)
  return ids
end

---@param document xchecker.Document
---@return string
function M.path(document)
  local number = vim.fn.index(M.phases, document.phase)
  if number < 0 then
    error("the phases are " .. table.concat(M.phases, ", "), 0)
  end
  local folder = vim.fs.joinpath(document.root, ".xchecker/specs", document.id, "artifacts")
  return ("%s/%d0-%s.md"):format(folder, number, document.phase)
end

return M
