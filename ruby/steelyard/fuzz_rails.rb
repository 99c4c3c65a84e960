# frozen_string_literal: true

module Steelyard
  # Asks Rails and Active Record what the fuzzer needs to know. Its workers can reach no database.
  # @api private
  module FuzzRails
    COLUMN_TYPES = {
      integer: "Integer", float: "Float", decimal: "BigDecimal", string: "String", text: "String", citext: "String",
      boolean: "Boolean", date: "Date", datetime: "Time", time: "Time", timestamp: "Time", timestamptz: "Time"
    }.freeze

    @attributes = {}

    class << self
      # Loads every class, and has each model read its schema while it still can.
      # @return [void]
      def prepare
        ::Rails.application&.eager_load! if defined?(::Rails.application)
        return unless defined?(::ActiveRecord::Base)

        ::ActiveRecord::Base.descendants.reject(&:abstract_class?).each { learn(_1) }
        replace_sqlite
      end

      # @param model [Class]
      # @return [Array<Array(String, String)>] the name and the type of each attribute; none for any other class
      def attributes(model) = @attributes.fetch(model, [])

      # @param record [#valid?]
      # @return [Array<String>]
      def invalid_attributes(record) = record.valid? ? [] : record.errors.to_hash.keys.map(&:to_s)

      private

      # @param model [Class]
      # @return [void]
      def learn(model)
        %i[define_attribute_methods primary_key attribute_names column_defaults].each { model.public_send(_1) }
        names = model.column_names - [model.inheritance_column]
        owners = model.reflect_on_all_associations(:belongs_to).reject { _1.polymorphic? || model <= _1.klass }
        typed = names.map { [_1, type_of(model, _1)] } + owners.map { [_1.name.to_s, "::#{_1.klass.name}"] }
        @attributes[model] = typed.select(&:last)
      rescue StandardError
        nil # Its methods are reported as not exercised, with the error.
      end

      # @param model [Class]
      # @param name [String]
      # @return [String, nil]
      def type_of(model, name)
        labels = model.defined_enums[name]&.keys
        return labels.map(&:inspect).join(", ") if labels

        type = model.type_for_attribute(name)
        COLUMN_TYPES[type.type] unless type.respond_to?(:subtype) && COLUMN_TYPES[type.type] != "Time"
      end

      # From now on each connection is to an empty database in memory, with the same schema, that takes no writes.
      # @return [void]
      def replace_sqlite
        connection = ::ActiveRecord::Base.connection
        return unless connection.adapter_name == "SQLite"

        schema = connection.select_values("SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' AND sql NOTNULL")
        script = [*schema.map { _1.sub(/\ACREATE TABLE/, '\0 IF NOT EXISTS') }, "PRAGMA query_only = 1"].join(";\n")
        ::ActiveRecord::Base.establish_connection(adapter: "sqlite3", database: ":memory:")
        connection.class.set_callback(:checkout, :after) do
          raw_connection.execute_batch(script) if select_value("PRAGMA query_only").zero?
        end
      rescue ::ActiveRecord::ActiveRecordError
        nil # There is no database to replace.
      end
    end
  end
end
