-- Defines :Xc, and starts the language server for a spec's documents. Nothing else loads until then.

vim.api.nvim_create_user_command("Xc", function(command)
  require("xchecker.commands").run(command.fargs)
end, {
  nargs = "+",
  desc = "Work on an xchecker spec",
  complete = function(lead, line)
    return require("xchecker.commands").complete(lead, line)
  end,
})

vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile" }, {
  group = vim.api.nvim_create_augroup("xchecker", {}),
  pattern = "*/.xchecker/specs/*/artifacts/*.md",
  callback = function(event)
    require("xchecker.server").attach(event.buf)
  end,
})
