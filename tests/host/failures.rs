//! Scripts that go wrong, and misuse.

use std::os::unix::process::ExitStatusExt;

use rusty_fork::{rusty_fork_id, rusty_fork_test};
use steelyard::Host;

use crate::{complaint, exception, host_with};

const TROUBLE: &str = r#"
# @return [Integer]
def well = 1
def broken = raise(KeyError, "no such price")
def leave = exit(3)
def deep = deep
def deep_in_c(list = (1..200_000).reduce([]) { |inner, _| [inner] }) = list.hash
def thrown = throw(:out)
def quit_thread = Thread.exit
class Sly < StandardError
  def message = raise("again")
end
def sly = raise(Sly)
"#;

rusty_fork_test! {
    #[test]
    fn an_exception_has_its_class_message_and_backtrace() {
        let raised = exception(host_with(TROUBLE).call::<()>("broken", ()));
        assert_eq!((&*raised.class, &*raised.message), ("KeyError", "no such price"));
        assert!(matches!(&raised.backtrace[..], [only] if only.starts_with("script.rb:4:")), "{raised:?}");
        assert!(raised.to_string().ends_with("broken': no such price (KeyError)"), "{raised}");
    }

    #[test]
    fn the_vm_outlives_whatever_a_call_raises() {
        let host = host_with(TROUBLE);
        let ways = [
            ("leave", "SystemExit"),
            ("deep", "SystemStackError"),
            ("deep_in_c", "SystemStackError"),
            ("thrown", "UncaughtThrowError"),
            ("quit_thread", "SystemExit"),
            ("sly", "Sly"),
            ("missing", "NoMethodError"),
            ("Missing.call", "NameError"),
            ("ARGV::Inner.call", "TypeError"),
            ("String.exit", "NoMethodError"),
        ];
        for (method, class) in [ways, ways].concat() {
            assert_eq!(exception(host.call::<()>(method, ())).class, class, "{method}");
            assert_eq!(host.call::<i64>("well", ()).unwrap(), 1);
        }
    }

    #[test]
    fn the_vm_outlives_a_script_that_does_not_load() {
        let host = host_with(TROUBLE);
        for source in ["def oops(", "# @return [Integer]\ndef oops("] {
            let raised = exception(host.load_str("bad.rb", source));
            assert_eq!(raised.class, "SyntaxError");
            assert!(raised.message.starts_with("bad.rb:"), "{raised}");
        }
        assert_eq!(exception(host.load_str("bad.rb", "exit")).class, "SystemExit");
        assert!(complaint(host.load_file("nowhere.rb")).starts_with("cannot load nowhere.rb: No such file"));
        assert!(complaint(host.load_file(".")).ends_with("it is not a file"));
        assert_eq!(host.call::<i64>("well", ()).unwrap(), 1);
    }

    #[test]
    fn names_of_the_wrong_shape_are_refused() {
        let host = Host::boot().unwrap();
        for name in ["", "../up.rb", "/root.rb", ".steelyard/cache"] {
            assert!(complaint(host.load_str(name, "")).contains("cannot name a script"), "{name}");
        }
        for name in ["", "Cart#add", "cart.add", "Cart.", "A::B"] {
            assert!(complaint(host.call::<()>(name, ())).contains("does not name a method"), "{name}");
        }
    }

    #[test]
    fn a_second_boot_is_an_error_that_harms_nothing() {
        let again = || Host::boot().map(drop);
        let host = host_with(TROUBLE);
        assert!(complaint(again()).contains("cannot start twice"));
        assert!(complaint(std::thread::spawn(again).join().unwrap()).contains("cannot start twice"));
        assert_eq!(host.call::<i64>("well", ()).unwrap(), 1);
        drop(host);
        assert!(complaint(again()).contains("cannot start twice"));
    }

    #[test]
    fn dropping_the_host_runs_at_exit_and_goes_on() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("farewell");
        let host = host_with("def later(path) = at_exit { File.write(path, 'bye'); exit 9 }");
        host.call::<()>("later", (&file,)).unwrap();
        drop(host);
        assert_eq!(std::fs::read_to_string(file).unwrap(), "bye");
    }
}

#[test]
fn signals_stay_the_programs_own() {
    let terminated = |child: &mut rusty_fork::ChildWrapper, _: &mut std::fs::File| {
        assert_eq!(child.inner_mut().wait().unwrap().signal(), Some(libc::SIGTERM));
    };
    // The process that is ended cannot clear up after itself.
    let litter = tempfile::tempdir().unwrap();
    let confine = |child: &mut std::process::Command| _ = child.env("TMPDIR", litter.path());
    rusty_fork::fork(
        "failures::signals_stay_the_programs_own",
        rusty_fork_id!(),
        confine,
        terminated,
        || {
            let _host = Host::boot().unwrap();
            signal_hook::low_level::raise(libc::SIGTERM).unwrap();
            std::process::exit(0);
        },
    )
    .unwrap();
}
