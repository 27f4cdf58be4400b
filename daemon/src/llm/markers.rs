//! Tells a whole reply from a broken one, for output that does not say which it is.

use super::call::CallError;

const BEGIN: &str = "<<<BEGIN DOCUMENT>>>";
const END: &str = "<<<END DOCUMENT>>>";

pub fn demand(prompt: String) -> String {
    format!("{prompt}\n\nStart your reply with the line {BEGIN} and end it with the line {END}\n")
}

/// The text between the markers. A program that retried has printed its broken attempts first,
/// so the last beginning counts. `hint` is the advice for a reply that is not whole.
pub fn extract<'a>(output: &'a str, hint: &str) -> Result<&'a str, CallError> {
    let starts_a_document = |rest: &&str| rest.trim_start_matches([' ', '\r']).starts_with('\n');
    let beginnings = output.rmatch_indices(BEGIN).map(|(at, _)| &output[at + BEGIN.len()..]);
    let document =
        beginnings.into_iter().find(starts_a_document).and_then(|rest| rest.rsplit_once(END));
    document.map(|(document, _)| document.trim()).ok_or_else(|| {
        CallError::fatal(
            "the reply lacks its begin or end marker, so it was cut off or stopped",
            hint,
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_attempt_counts() {
        let output = format!("{BEGIN}\n# Title\ncut he{BEGIN}\n# Title\nWhole.\n{END}\n");
        assert_eq!(extract(&output, "").unwrap(), "# Title\nWhole.");
    }

    #[test]
    fn a_reply_that_lacks_either_marker_is_not_whole() {
        for output in [
            format!("{BEGIN}\n# Ti"),
            format!("the rest.\n{END}"),
            format!("{BEGIN}\na\n{END}\n{BEGIN}\nb"),
        ] {
            assert!(extract(&output, "").is_err(), "{output:?}");
        }
    }
}
