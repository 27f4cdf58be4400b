"""The Neovim plugin and `xc lsp`, in a real Neovim."""

import json

import paths
from demo import reply
from editor import EditorTest


class NeovimTest(EditorTest):
    def nvim(self, *arguments):
        plugin = paths.CHECKOUT / "client/editors/neovim"
        nvim = paths.tool("neovim/bin/nvim")
        return self.execute(nvim, "--clean", "--cmd", f"set rtp+={plugin}", *arguments)

    def test_opening_a_project_runs_nothing_of_it(self):
        self.plant_commands()
        script = self.write(
            self.root / "open.lua",
            f"""
            vim.notify = print
            vim.cmd.edit("{self.document("requirements")}")
            vim.api.nvim_buf_set_lines(0, -1, -1, false, {{ "TODO" }})
            assert(vim.wait(30000, function() return #vim.diagnostic.get(0) > 0 end))
            vim.cmd("write | checkhealth xchecker")
            vim.cmd("Xc run csv-export design")
            assert(vim.wait(30000, function() return vim.fn.execute("messages"):find("trust") end))
            """,
        )
        done = self.nvim("-l", script)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assert_nothing_ran()

    def test_it_marks_typed_text_and_streams_a_phase(self):
        done = self.nvim("-l", paths.CHECKOUT / "tests/e2e/neovim.lua")
        self.assertEqual(done.returncode, 0, done.stderr)

        seen, design = json.loads(done.stdout), reply("design")
        self.assertEqual(seen["completions"], ["csv-export"])
        self.assertEqual((seen["line"], seen["words"]), (17, ["user-friendly"]))
        self.assertEqual(seen["statusline"], "csv-export: design")
        self.assertTrue(design[:1500].startswith(seen["streamed_first"]))
        self.assertEqual(seen["streamed"].strip(), design.strip())
        self.assertEqual(self.document("design").read_text(), design)
        self.assertEqual(seen["hidden"], ["Added elsewhere."])
        self.assertIn("xc doctor", seen["health"])
