# frozen_string_literal: true

require "steelyard"

# Minitest would load the plug-in of every installed gem, such as a Rails that is built for another Ruby.
ENV["MT_NO_PLUGINS"] = "1"
# Debian's Mocha knows Minitest by its old name.
ENV["MT_COMPAT"] = "1"

Dir[File.join(__dir__, "support", "*.rb")].each { require _1 }

RSpec.configure(&:disable_monkey_patching!)
