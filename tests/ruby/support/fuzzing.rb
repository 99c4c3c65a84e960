# frozen_string_literal: true

# Runs `steelyard fuzz` on one file.
module Fuzzing
  def fuzz(source, *arguments, cases: 300, **options)
    project.write("lib/app.rb" => source).json("fuzz", "--seed", "1", "--cases", cases.to_s, *arguments, **options)
  end

  # The `reproduce` line of each finding, by its kind and method.
  def calls(result, list = "violations")
    raise result.err unless result.report

    result.report.fetch(list).to_h { ["#{_1["kind"]} #{_1["method"]}", _1["reproduce"]] }
  end

  def doubts(result) = result.report.fetch("notes").to_h { [_1["method"], _1.dig("fuzz", "doubt")] }
  def gaps(result) = result.report.fetch("warnings").to_h { [_1["method"], "#{_1["kind"]}: #{_1["message"]}"] }
end
