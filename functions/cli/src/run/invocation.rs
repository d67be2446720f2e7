//! Splits `terraform apply` or `destroy` into a plan and the apply of that plan, so that the plan is known first.

use unsnag_cloud::Environment;

use super::launcher::file_name;

const FOR_THE_PLAN: [&str; 6] = ["var", "var-file", "target", "target-file", "exclude", "exclude-file"];
const FLAGS_FOR_THE_PLAN: [&str; 4] = ["replace", "refresh", "refresh-only", "destroy"];
const FOR_THE_APPLY: [&str; 3] = ["backup", "state-out", "suppress-forget-errors"];
/// Besides [`FOR_THE_PLAN`], the options whose value may be the next word.
const WITH_A_VALUE: [&str; 7] =
    ["replace", "backup", "state", "state-out", "lock-timeout", "parallelism", "deprecation"];

#[derive(Debug, Default, PartialEq)]
pub(super) struct Invocation {
    /// What comes before the verb, such as `-chdir`.
    pub global: Vec<String>,
    pub plan: Vec<String>,
    pub apply: Vec<String>,
    pub saved_plan: Option<String>,
    pub auto_approve: bool,
    json: bool,
}

impl Invocation {
    /// These are read here, and must not reach the commands that are made from them.
    pub(super) const FOLDED: [&str; 5] =
        ["TF_CLI_ARGS", "TF_CLI_ARGS_apply", "TF_CLI_ARGS_destroy", "TF_CLI_ARGS_plan", "TF_CLI_ARGS_show"];

    /// Nothing if it is another program, or another verb.
    pub(super) fn parse(program: &str, words: &[String], environment: &Environment) -> Result<Option<Self>, String> {
        let is_terraform = ["terraform", "tofu", "opentofu"].iter().any(|it| file_name(program).starts_with(it));
        let asks_for_help = words.iter().any(|word| ["-h", "-help", "--help"].contains(&word.as_str()));
        let Some(at) = words.iter().position(|word| !word.starts_with('-')) else { return Ok(None) };
        let verb = words[at].as_str();
        if !is_terraform || asks_for_help || !["apply", "destroy"].contains(&verb) {
            return Ok(None);
        }
        let mut arguments = Vec::new();
        for variable in [format!("TF_CLI_ARGS_{verb}"), "TF_CLI_ARGS".to_owned()] {
            let split = shlex::split(environment.get(&variable).unwrap_or_default());
            arguments.extend(split.ok_or(format!("{variable} has a quote that is not closed"))?);
        }
        arguments.extend_from_slice(&words[at + 1..]);

        let mut invocation = Self { global: words[..at].to_vec(), ..Self::default() };
        invocation.plan.extend((verb == "destroy").then(|| "-destroy".to_owned()));
        invocation.sort(arguments)?;
        match &invocation.saved_plan {
            Some(file) if verb == "destroy" => Err(format!("destroy takes no plan file; to apply {file}, use apply")),
            None if invocation.json && !invocation.auto_approve => Err("-json needs -auto-approve".to_owned()),
            _ => Ok(Some(invocation)),
        }
    }

    fn sort(&mut self, arguments: Vec<String>) -> Result<(), String> {
        let mut arguments = arguments.into_iter();
        let mut only_for_the_plan = Vec::new();
        while let Some(word) = arguments.next() {
            if !word.starts_with('-') {
                match self.saved_plan.replace(word) {
                    Some(first) => return Err(format!("{first:?} is neither an option nor the one plan file")),
                    None => continue,
                }
            }
            let option = word.trim_start_matches('-');
            let (name, value) = option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
            let is_on = value.is_none_or(|value| ["true", "t", "1"].contains(&value.to_lowercase().as_str()));
            let takes_next = value.is_none() && (FOR_THE_PLAN.contains(&name) || WITH_A_VALUE.contains(&name));
            let words: Vec<String> =
                [word.clone()].into_iter().chain(takes_next.then(|| arguments.next()).flatten()).collect();
            self.json |= name == "json" && is_on;
            if name == "auto-approve" {
                self.auto_approve = is_on;
            } else if FOR_THE_PLAN.contains(&name) || FLAGS_FOR_THE_PLAN.contains(&name) {
                only_for_the_plan.extend(words);
            } else {
                self.plan.extend(words.iter().filter(|_| !FOR_THE_APPLY.contains(&name)).cloned());
                self.apply.extend(words);
            }
        }
        // Beside a saved plan they are the apply's to accept or refuse.
        self.apply.extend(only_for_the_plan.iter().filter(|_| self.saved_plan.is_some()).cloned());
        self.plan.extend(only_for_the_plan);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str, variables: &[(&str, &str)]) -> Result<Option<Invocation>, String> {
        let environment = variables.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect();
        let words = shlex::split(line).unwrap();
        Invocation::parse(&words[0], &words[1..], &environment)
    }

    #[test]
    fn each_option_goes_to_the_command_that_takes_it() {
        let line = "bin/tofu -chdir=net destroy -var 'a=b c' --target=x.y -parallelism 2 -backup=- -auto-approve";
        let it = parse(line, &[("TF_CLI_ARGS", "-no-color"), ("TF_CLI_ARGS_plan", "-refresh=false")]).unwrap().unwrap();
        assert_eq!((it.global.join(" "), it.auto_approve, it.saved_plan), ("-chdir=net".to_owned(), true, None));
        assert_eq!(it.plan, ["-destroy", "-no-color", "-parallelism", "2", "-var", "a=b c", "--target=x.y"]);
        assert_eq!(it.apply, ["-no-color", "-parallelism", "2", "-backup=-"]);
    }

    #[test]
    fn a_target_in_the_environment_still_narrows_the_destroy() {
        let it =
            parse("terraform destroy -auto-approve=false", &[("TF_CLI_ARGS_destroy", "-target=x.y -auto-approve")]);
        let it = it.unwrap().unwrap();
        assert_eq!((it.plan.join(" "), it.auto_approve), ("-destroy -target=x.y".to_owned(), false));
    }

    #[test]
    fn other_commands_are_never_given_a_plan_verb() {
        for line in ["make destroy", "terraform plan", "tofu", "tofu destroy -help"] {
            assert_eq!(parse(line, &[]), Ok(None), "{line}");
        }
        for line in ["tofu destroy plan.bin", "tofu apply a b", "tofu apply -json"] {
            assert!(parse(line, &[]).is_err(), "{line}");
        }
    }
}
