# frozen_string_literal: true

RSpec.describe "definitions" do
  it "checks accessors in the manner of Active Support on the class and on its instances" do
    expect_findings(<<~'RUBY')
      class Module
        def mattr_accessor(*names, instance_writer: true)
          names.each do |name|
            module_eval "def self.#{name} = @@#{name}\ndef self.#{name}=(value); @@#{name} = value; end\ndef #{name} = @@#{name}"
            module_eval "def #{name}=(value); @@#{name} = value; end" if instance_writer
          end
        end
      end
      class Config
        # @return [Integer]
        mattr_accessor :timeout, :retries, instance_writer: false
      end
      Config.timeout = 1; Config.timeout
      Config.retries = "3" #~ param Config.retries= retries
      Config.retries #~ return Config.retries
      Config.new.retries #~ return Config#retries
    RUBY
  end

  it "follows `super` no further than it leads, from a refinement or an alias" do
    expect_findings(<<~'RUBY')
      class Label
        # @return [String]
        def to_s = :label
      end
      module Loud
        refine(Integer) { def to_s = "ONE" }
      end
      module Quiet; def to_s = "quiet"; end
      $VERBOSE = nil
      class Sticker < Label; prepend Quiet; alias_method :old, :to_s; alias_method :to_s, :old; end
      Label.new.to_s #~ return Label#to_s
    RUBY
  end

  it "lets a macro set up the accessors that it writes" do
    expect_findings(<<~'RUBY')
      class Module
        def class_attribute(name)
          place = caller_locations(1, 1).first
          class_eval("class << self; def #{name} = @#{name}; def #{name}=(value); @#{name} = value; end; end; " \
                     "def #{name} = 1; def #{name}=(_); end", place.path, place.lineno)
          public_send("#{name}=", nil)
        end
      end
      class Job
        # @return [Symbol]
        class_attribute :mode
      end
      Job.mode = 1 #~ param Job.mode= mode
    RUBY
  end

  it "checks an attribute again when its class body has run again" do
    expect_findings(<<~'RUBY')
      $VERBOSE = nil
      2.times do
        class Pet
          # @return [Symbol]
          attr_reader :name
        end
      end
      class Pet; end
      Pet.new.name #~ return Pet#name
    RUBY
  end

  it "holds a bare attribute to the tags of the method that it overrides" do
    expect_findings(<<~'RUBY')
      class Shape
        # @return [Integer]
        def sides = raise(NotImplementedError)
        # @param sides [Integer]
        def sides=(sides); end
        # @param unit [Symbol]
        # @return [Float]
        def area(unit) = 0.0
      end
      class Polygon < Shape
        attr_accessor :sides, :area
      end
      shape = Polygon.new
      shape.area; shape.sides = 3; p shape.sides
      shape.sides = "3" #~ param Polygon#sides= value
      shape.sides #~ return Polygon#sides
    RUBY
  end

  it "finds an attribute or an override that replaces a typed def in a reopened class" do
    expect_findings(<<~'RUBY')
      class Base
        # @return [Integer]
        def age = 1
      end
      class Pet < Base
        # @return [String]
        def name = "Rex"
        # @return [Float]
        def age = 1.5
      end
      $VERBOSE = nil
      class Pet
        # @return [Symbol]
        attr_reader :name
        def age = 1.5
      end
      Pet.new.name #~ return Pet#name
      Pet.new.age #~ return Pet#age
    RUBY
  end

  it "finds a def wherever it stands" do
    expect_findings(<<~'RUBY')
      module Concern
        def class_methods(&) = const_set(:ClassMethods, Module.new(&))
        def traced(name) = name
      end
      module Taggable
        extend Concern
        class_methods do
          # @param tag [Symbol]
          def tagged(tag) = tag
        end
        # @param text [String]
        private traced def decorated(text) = text
        # @param text [String]
        def self.shared(text) = text
      end
      Point = Struct.new(:x) do
        # @param by [Integer]
        def shift(by) = by
      end
      class Twins
        extend Taggable::ClassMethods
        include Taggable
        if defined?(Nothing)
          # @param value [String]
          def twin(value) = value
        else
          # @param value [Integer]
          def twin(value) = value
        end
        # @param value [Integer]
        def outer(value)
          # @param text [String]
          def inner(text) = text
          def untyped(value) = value
          value
        end
        alias other outer
      end
      object = Object.new
      # @param value [Integer]
      def object.own(value) = value
      twins = Twins.new
      twins.twin(1); twins.outer(1); twins.inner("a"); twins.untyped("a")
      Twins.tagged("a") #~ param Taggable::ClassMethods#tagged tag
      twins.send(:decorated, 1) #~ param Taggable#decorated text
      Taggable.shared(1) #~ param Taggable.shared text
      Point.new(1).shift("1") #~ param Point#shift by
      twins.twin("a") #~ param Twins#twin value
      twins.inner(1) #~ param Twins#inner text
      object.own("1") #~ param Object.own value
    RUBY
  end

  it "checks typed attributes, which keep their visibility, arity and place" do
    expect_findings(<<~'RUBY')
      class Person
        # @return [String]
        attr_accessor :name,
                      :class_name
        # @!attribute [r] age
        #   @return [Integer]
        attr_reader :age
        # @param value [Symbol]
        attr_writer :mood
        # @return [Integer]
        private attr_reader :secret
        attr_accessor :untyped
        class << self
          # @return [Integer]
          attr_accessor :count
        end
      end
      Pair = Struct.new(:a) do
        # @return [Integer]
        attr_reader :b
      end
      class Watched
        def self.method_added(name) = puts(name)
        # @return [String]
        attr_reader :name #~ warning: unchecked_method Watched#name
      end
      class Ice
        # @return [String]
        attr_reader :name #~ warning: unchecked_method Ice#name
        freeze
      end
      person = Person.new
      person.name = "a"; person.name; person.untyped; Watched.new.name; Ice.new.name
      p %i[name name= secret].map { Person.instance_method(_1) }.map { [_1.arity, _1.source_location[1]] }
      p Person.private_instance_methods(false), Person.instance_methods(false).sort
      person.class_name = :a #~ param Person#class_name= class_name
      person.age #~ return Person#age
      person.mood = "glad" #~ param Person#mood= mood
      person.send(:secret) #~ return Person#secret
      Person.count = "1" #~ param Person.count= count
      Pair.new.b #~ return Pair#b
    RUBY
  end

  it "gives an untagged override its ancestor's tags, by position, if the shapes match" do
    files = { "lib/plain.rb" => "class Plain < Base\n  def scale(by, unit: nil) = by\nend\n" }
    expect_findings(<<~'RUBY', files:)
      module Named
        # @return [String]
        def name = "a"
      end
      class Base
        include Named
        Unit = Class.new
        # @param size [Integer]
        def initialize(size = 1) = nil
        # @param factor [Numeric]
        # @param unit [Unit]
        def scale(factor, unit: nil) = factor
        # @param id [Integer]
        def self.find(id) = id
      end
      require_relative "lib/plain"
      class Child < Base
        def initialize(text = "") = nil
        def name = :a
        def self.find(key) = key
      end
      class Reshaped < Base
        def scale(text, other) = [text, other]
      end
      class Retagged < Base
        # @param factor [String]
        def scale(factor, unit: nil) = factor
      end
      Anonymous = Class.new(Base) do
        def name = 1
      end
      Child.new("a"); Reshaped.new.scale("a", 1); Retagged.new.scale("a"); Plain.new.scale(1, unit: Base::Unit.new)
      Plain.new.scale("2", unit: 1) #~ param Plain#scale by #~ param Plain#scale unit
      Child.new.name #~ return Child#name
      Child.find("1") #~ param Child.find key
      Anonymous.new.name #~ return Anonymous#name
    RUBY
  end

  it "follows references and macros across files" do
    files = {
      "lib/a_user.rb" => "class Post < Model\n  property :title, String\nend\n",
      "lib/model.rb" => <<~'RUBY'
        class Model
          Id = Class.new
          # @!macro [attach] property
          #   @!method $1(value)
          #     @param value [$2]
          def self.property(name, _type) = define_method(name) { |*arguments| arguments }
          # @!macro [new] takes_note
          #   @param note [String]
          # @param id [Id]
          # @return [Symbol]
          def find(id, note = "") = :found
        end
      RUBY
    }
    expect_findings(<<~'RUBY', files:)
      require_relative "lib/model"
      require_relative "lib/a_user"
      class Finder
        # (see Model#find)
        def whole(id) = id
        # @param (see Model#find)
        def some(id) = id
        # @return (see Post#find)
        def inherited = "found"
        # @!macro takes_note
        def noted(note) = note
        # (see #circle)
        def round(id) = id
        # (see #round)
        # @param id [Integer]
        def circle(id) = id
        # (see Nowhere#lost)
        def lost = nil #~ warning: unresolved_reference Finder#lost
      end
      finder = Finder.new
      finder.some(Model::Id.new); finder.lost; Post.new.title("a")
      finder.whole(1) #~ param Finder#whole id #~ return Finder#whole
      finder.some(1) #~ param Finder#some id
      finder.inherited #~ return Finder#inherited
      finder.noted(1) #~ param Finder#noted note
      finder.round("1") #~ param Finder#round id
      Post.new.title(1) #~ param Post#title value
    RUBY
  end

  it "checks methods that a directive declares" do
    expect_findings(<<~'RUBY')
      # @!attribute [rw] colour
      #   @return [Symbol]
      # @attr_reader [Integer] corners
      class Shape
        attr_accessor :colour, :corners
        # @!method area(unit)
        #   @param unit [Symbol]
        # @!method volume(unit)
        #   @param unit [String]
        %i[area volume].each { |name| define_method(name) { |by| by } }
        # @!method self.named(name)
        #   @param name [String]
        class_eval "def self.named(name) = name", __FILE__, __LINE__
        # @!method missing(key)
        #   @return [String]
        def method_missing(*) = 1 #~ warning: unchecked_method Shape#missing
        # @!attribute [r] sides
        # @return [Integer]
        def unrelated = "text" #~ warning: unchecked_method Shape#sides
        # @!parse
        #   # @param scale [Float]
        #   def zoom(scale); end
        define_method(:zoom) { |scale| scale }
      end
      shape = Shape.new
      shape.area(:cm); shape.volume("l"); shape.missing(1); shape.unrelated
      shape.area("cm") #~ param Shape#area by
      shape.volume(:l) #~ param Shape#volume by
      shape.colour = "red" #~ param Shape#colour= colour
      shape.corners #~ return Shape#corners
      Shape.named(:a) #~ param Shape.named name
      shape.zoom(1) #~ param Shape#zoom scale
    RUBY
  end

  it "gives one warning for each tag that it cannot judge" do
    expect_findings(<<~'RUBY')
      class Odd
        # @return [String]
        private #~ warning: unattached_tag
        public
        def after = 1
        # @param app [a Rack application]
        def prose(app) = app #~ warning: unreadable_type Odd#prose
        # @param thing [Array<Nowhere>, String]
        def unknown(thing) = thing #~ warning: unknown_type Odd#unknown
        # @param nmae [String]
        def stale(name) = name #~ warning: unknown_parameter Odd#stale
        # @retrun [String]
        # @custom [String]
        def slip = 1 #~ warning: misspelt_tag Odd#slip
        alias other stale
        # @return [Integer]
        LIMIT = 1
      end
      odd = Odd.new
      3.times { odd.after; odd.prose(1); odd.unknown([1]); odd.stale(1); odd.slip }
    RUBY
  end

  it "reads an unindented comment whole" do
    expect_findings(<<~'RUBY')
      class Flat
      # @param value [Integer]
      # @return [void]
      def take(value) = value
      end
      Flat.new.take("1") #~ param Flat#take value
    RUBY
  end

  it "reads a file with a one-line pattern match after case/in" do
    expect_findings(<<~'RUBY')
      # @param value [Integer]
      def sort(value)
        case value
        in Integer then 1
        else 2
        end
        value in String
      end
      sort("1") #~ param Object#sort value
    RUBY
  end

  it "still checks a method that a second loading of its file leaves as it was" do
    expect_findings(<<~'RUBY', files: { "lib/box.rb" => <<~BOX })
      2.times { load "lib/box.rb" }
      Box.new.grow("1") #~ param Box#grow size
    RUBY
      class Box
        unless method_defined?(:grow)
          # @param size [Integer]
          def grow(size) = size
        end
      end
    BOX
  end

  it "finds the unary operators that have two spellings" do
    expect_findings(<<~'RUBY')
      class Flag
        # @return [Integer]
        def ~@ = "1"
        # @return [Boolean]
        def !@ = "no"
      end
      p ~Flag.new, !Flag.new #~ return Flag#~ #~ return Flag#!
    RUBY
  end
end
