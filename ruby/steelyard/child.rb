# frozen_string_literal: true

# Required ahead of the script that `steelyard run` runs, and of every Ruby program under `steelyard exec`.

own_spool = ENV.delete("STEELYARD_SPOOL")
spool = own_spool || ENV.fetch("STEELYARD_EXEC_SPOOL", nil)

# A process may outlive the command, and then start others.
if spool && File.directory?(spool)
  begin
    require_relative "../steelyard"
    Steelyard::Native.join(spool, $LOADED_FEATURES)
    require_relative "child/frameworks"
    require_relative "child/endings" unless own_spool
  rescue ScriptError, StandardError => e
    # Another Ruby version has no library to load. Its program still runs, and the command says what was missed.
    File.write(File.join(spool, "#{Process.pid}.unchecked"), "#{$PROGRAM_NAME}: #{e.message}")
  end
end
