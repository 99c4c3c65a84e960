# frozen_string_literal: true

require_relative "build"

SteelyardBuild.library
# An installed gem keeps the library, not the hundreds of megabytes that went into it.
FileUtils.rm_rf(SteelyardBuild::TARGET)
# RubyGems runs `make` next, which has nothing left to do.
File.write("Makefile", "all install clean:\n\t@true\n")
