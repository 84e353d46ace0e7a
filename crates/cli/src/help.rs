//! The top-level help, which lists the commands in groups.

use clap::Command;

/// Each heading, and the first command under it. The commands are declared in this order.
const GROUPS: [(&str, &str); 4] =
    [("A project", "init"), ("An engine", "translate"), ("The toolkit", "lm"), ("Other commands", "completions")];

/// The command with its subcommands under headings, which clap cannot do by itself.
pub fn grouped(command: Command) -> Command {
    let styles = command.get_styles();
    let header = styles.get_header();
    let literal = styles.get_literal();
    let width = command.get_subcommands().map(|one| one.get_name().len()).max().unwrap_or(0);
    let mut template = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for subcommand in command.get_subcommands() {
        let name = subcommand.get_name();
        if let Some((heading, _)) = GROUPS.iter().find(|group| group.1 == name) {
            template += &format!("\n{header}{heading}:{header:#}\n");
        }
        template += &format!("  {literal}{name:width$}{literal:#}  {}\n", subcommand.get_about().unwrap_or_default());
    }
    template += &format!("\n{header}Options:{header:#}\n{{options}}");
    command.help_template(template)
}
