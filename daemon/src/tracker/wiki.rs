//! The blocks of Jira's wiki markup as Markdown. Its inline marks read well enough as they are.

pub fn to_markdown(markup: &str) -> String {
    let mut is_code = false;
    let line = |line: &str| {
        let trimmed = line.trim();
        if (trimmed.starts_with("{code") || trimmed.starts_with("{noformat"))
            && trimmed.matches('}').count() == 1
        {
            is_code = !is_code;
            return "```\n".to_owned();
        }
        match pattern!(r"^\s*(?:h([1-6])\.|([*#]+))\s+(.*)$").captures(line).filter(|_| !is_code) {
            Some(block) => match (block.get(1), block.get(2)) {
                (Some(level), _) => {
                    format!("{} {}\n", "#".repeat(level.as_str().parse().unwrap_or(2)), &block[3])
                }
                (_, bullets) => format!(
                    "{}- {}\n",
                    "  ".repeat(bullets.map_or(0, |it| it.len() - 1)),
                    pattern!(r"^-(\S.*\S)-(\s|$)").replace(&block[3], "~~$1~~$2")
                ),
            },
            None if !is_code && trimmed.starts_with("||") => {
                format!(
                    "{}\n|{}\n",
                    trimmed.replace("||", "|"),
                    "---|".repeat(trimmed.matches("||").count() - 1)
                )
            }
            None => format!("{line}\n"),
        }
    };
    markup.lines().map(line).collect()
}
