-- :checkhealth xchecker

local M = {}

function M.check()
  vim.health.start("xchecker")
  local command = require("xchecker").options.command or "xc"
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.health.error("this needs Neovim 0.11 or later")
  elseif vim.fn.executable(command) == 0 then
    return vim.health.error(command .. " was not found", "install it, or set `command` in setup()")
  end
  vim.health.ok(vim.trim(vim.system({ command, "--version" }):wait().stdout or ""))
  local root = require("xchecker.spec").root()
  if not root then
    return vim.health.info("there is no .xchecker folder here or above")
  end
  local doctor = vim.system({ command, "doctor" }, { cwd = root, text = true }):wait()
  local report = doctor.code == 0 and vim.health.ok or vim.health.warn
  report("xc doctor\n" .. vim.trim((doctor.stdout or "") .. (doctor.stderr or "")))
end

return M
