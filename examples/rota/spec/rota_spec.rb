# frozen_string_literal: true

require "steelyard/rspec"
require "rota"

RSpec.describe Rota do
  it { expect(%w[Rota#add Rota#region]).to survive_fuzzing(cases: 500) }
end
