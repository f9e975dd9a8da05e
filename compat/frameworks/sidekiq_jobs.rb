# frozen_string_literal: true

require 'sidekiq'
require 'sidekiq/api'

Redis.silence_deprecations = true
Sidekiq.options[:poll_interval_average] = 0.1
Sidekiq.redis = { network_timeout: 60, pool_timeout: 60 }
# One beat only: Sidekiq lets a beat during its shutdown register the process again.
Sidekiq.on(:heartbeat) { sleep }

# Notes that it ran.
class Note
  include Sidekiq::Worker

  def perform(text)
    Sidekiq.redis { |redis| redis.rpush('notes', text) }
  end
end

# Fails, and is retried once.
class Failure
  include Sidekiq::Worker
  sidekiq_options retry: 1
  sidekiq_retry_in { 3600 }

  def perform
    raise 'out of luck'
  end
end

# Outlasts its process.
class Endless
  include Sidekiq::Worker

  def perform
    Note.new.perform('endless')
    sleep
  end
end

# Sets its own bit if its payload has arrived whole.
class Parcel
  include Sidekiq::Worker
  sidekiq_options log_level: :warn

  def self.payload(number)
    [Random.new(number).bytes(1536)].pack('m0')
  end

  def self.post(count)
    (0...count).each_slice(250) { |numbers| perform_bulk(numbers.map { [_1, payload(_1)] }) }
  end

  def perform(number, payload)
    raise 'damaged' unless payload == Parcel.payload(number)

    Sidekiq.redis { |redis| redis.setbit('parcels', number, 1) }
  end
end
