use std::path::PathBuf;

use nuclet::Result;
use nuclet::model::FileKind;
use nuclet_papers::{Setup, higher_order, nucleus};

use crate::console::Console;
use crate::outputs::{self, Replacing};

const EXAMPLES: &str = "\
Examples:
  nuclet reproduce nucleus mnist/ photos/ --quick
  nuclet reproduce nucleus mnist/ amat/ -o reproduction/
  nuclet reproduce higher-order mnist/";

/// Run a paper's experiments: print its tables, and write a report with its figures
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Reproduce {
    #[command(subcommand)]
    paper: Paper,

    /// Print the tables as JSON
    #[arg(long, global = true)]
    json: bool,

    #[command(flatten)]
    replacing: Replacing,
}

#[derive(clap::Subcommand)]
enum Paper {
    /// Liu, Gong and He: three networks under two rules, on digits over unseen backgrounds
    Nucleus {
        #[command(flatten)]
        setup: Setup,

        /// A folder of photographs, or of the original mnist_background_*_test.amat files
        #[arg(value_name = "BACKGROUNDS")]
        backgrounds: PathBuf,
    },
    /// Güler: each invariant construction on moved digits, and the claims for the implicit model
    HigherOrder(Setup),
}

impl Reproduce {
    pub fn run(self, console: &Console) -> Result<()> {
        console.catch_interrupts();
        let report = match &self.paper {
            Paper::Nucleus { setup, .. } => setup.output.join("nucleus.html"),
            Paper::HigherOrder(setup) => setup.output.join("higher-order.html"),
        };
        // The folder may not be there yet.
        if report.exists() {
            self.replacing.check(&report, FileKind::Report, [])?;
        }
        let findings = match &self.paper {
            Paper::Nucleus { setup, backgrounds } => nucleus::reproduce(setup, backgrounds, console)?,
            Paper::HigherOrder(setup) => higher_order::reproduce(setup, console)?,
        };
        outputs::write(&report, findings.page.as_bytes())?;
        console.say(&format!("wrote {}", report.display()));
        if self.json { outputs::print_json(&findings) } else { outputs::print(&findings.to_string()) }
    }
}
