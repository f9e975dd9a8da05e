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
