# frozen_string_literal: true

RSpec.describe "the comment reader" do
  def warnings(source, files = {})
    project.write("lib/a.rb" => source, **files).json("lint").report["warnings"].map { _1.values_at("kind", "line") }
  end

  it "finds the tags around and inside method bodies of every shape" do
    source = <<~'RUBY'
      class Café
        # @return [one é]
        def heredoc(text = <<~TEXT)
          end
        TEXT
          text
        end
        # @param gone [String]
        def long(
          first,
          second # the last
        )
          <<~TEXT
        end
          TEXT
        end
        # @return [an endless one]
        def endless =
          if true
            1
          end
        def outer
          1
          # @return [an inner one]
          def inner = 1
        end
        # @!method lone
        #   @return [a lone one]


        def rescued
          1
        rescue
          2
        end
        # @!method last
        #   @return [the last one]
      end
    RUBY
    expect(warnings(source).map(&:last).sort).to eq([2, 8, 17, 24, 28, 37])
  end

  it "reads `@!parse`, and a macro of a superclass that is named through the enclosing module" do
    source = <<~'RUBY'
      module Shop
        class Base
          # @!macro [attach] field
          #   @!method $1
          #     @return [a field]
          def self.field(name) = name
        end
        module Admin
          class Base < Shop::Base
            field :name
          end
        end
        # @!parse
        #   # @return [a parsed one]
        #   def zoom; end
      end
    RUBY
    expect(warnings(source).map(&:first)).to eq(%w[unreadable_type unreadable_type])
  end

  it "reads files that are shared out among processes" do
    files = (1..4).to_h { ["lib/big_#{_1}.rb", "#{"# prose\n" * 4000}#{"\n" * _1}# @return [no type]\ndef a = 1\n"] }
    expect(warnings("", files).map(&:last)).to eq([4002, 4003, 4004, 4005])
  end
end
