-- The window in which a model's text appears as it is written.

local M = {}

---@class xchecker.Job
---@field spec string
---@field own boolean Whether it was started here
---@field phase? string
---@field buffer? integer

---@type table<integer, xchecker.Job>
local jobs = {}
---@type integer?, integer?
local latest, window = nil, nil

function M.open()
  if not latest or not vim.api.nvim_buf_is_valid(latest) then
    error("no model has written anything yet", 0)
  elseif window and vim.api.nvim_win_is_valid(window) then
    vim.api.nvim_win_set_buf(window, latest)
  else
    window = vim.api.nvim_open_win(latest, false, { split = "below", win = -1, height = 12 })
  end
end

---@return string[]
function M.running()
  local names = {}
  for _, job in vim.spairs(jobs) do
    names[#names + 1] = ("%s: %s"):format(job.spec, job.phase or "queued")
  end
  return names
end

---@param job xchecker.Job
---@param text string
local function append(job, text)
  if not job.buffer or not vim.api.nvim_buf_is_valid(job.buffer) then
    job.buffer = vim.api.nvim_create_buf(false, true)
    vim.bo[job.buffer].syntax = "markdown"
    vim.b[job.buffer].xchecker_stream = job.spec
    latest = job.buffer
    if job.own and require("xchecker").options.stream then
      M.open()
    end
  end
  local lines = vim.split(text:gsub("\r", ""), "\n", { plain = true })
  vim.api.nvim_buf_set_text(job.buffer, -1, -1, -1, -1, lines)
  for _, shown in ipairs(vim.fn.win_findbuf(job.buffer)) do
    if shown ~= vim.api.nvim_get_current_win() then
      vim.api.nvim_win_set_cursor(shown, { vim.api.nvim_buf_line_count(job.buffer), 0 })
    end
  end
end

---@param event table A `job.event` of the daemon's protocol
function M.show(event)
  local job = jobs[event.job_id]
  if event.type == "queued" then
    jobs[event.job_id] = { spec = event.spec_id, own = event.own }
  elseif not job then
    return
  elseif event.type == "phase_started" then
    job.phase = event.phase
    if job.buffer then
      append(job, "\n\n")
    end
  elseif event.type == "text" then
    append(job, event.delta)
  elseif event.type == "retry" then
    append(job, ("\n\n--- asking again: %s ---\n\n"):format(event.reason))
  elseif event.type == "finished" then
    jobs[event.job_id] = nil
    -- With no number, this would pass over hidden buffers.
    for _, buffer in ipairs(vim.fn.getbufinfo({ bufloaded = 1 })) do
      vim.cmd.checktime({ args = { tostring(buffer.bufnr) } })
    end
  end
  vim.cmd.redrawstatus({ bang = true })
end

return M
