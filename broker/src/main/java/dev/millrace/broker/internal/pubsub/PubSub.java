package dev.millrace.broker.internal.pubsub;

import dev.millrace.broker.internal.collection.ByteTable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Who listens to what. Channels belong to no database. Only the engine's holder may call. */
public final class PubSub {
  private final ByteTable<Topic> channels;
  private final ByteTable<Topic> patterns;
  private final ByteTable<Topic> shardChannels;
  private final PatternIndex patternIndex = new PatternIndex();

  private @Nullable Relay relay;

  public PubSub(RandomGenerator seeds) {
    channels = new ByteTable<>(seeds.nextLong());
    patterns = new ByteTable<>(seeds.nextLong());
    shardChannels = new ByteTable<>(seeds.nextLong());
  }

  public void subscribe(Subscriber subscriber, Scope scope, byte[] name) {
    Topic topic = topics(scope).get(name);
    if (topic == null) {
      topic = new Topic(name);
      topics(scope).put(name, topic);
      if (scope == Scope.PATTERN) {
        patternIndex.add(topic);
      }
    }
    if (subscriber.add(scope, topic)) {
      topic.subscribers.add(subscriber);
    }
  }

  public void unsubscribe(Subscriber subscriber, Scope scope, byte[] name) {
    Topic topic = topics(scope).get(name);
    if (topic == null || !subscriber.remove(scope, topic)) {
      return;
    }
    topic.subscribers.remove(subscriber);
    if (topic.subscribers.isEmpty()) {
      topics(scope).remove(name);
      patternIndex.remove(topic);
    }
  }

  public void unsubscribeAll(Subscriber subscriber) {
    if (subscriber.isSubscribed()) {
      for (Scope scope : Scope.values()) {
        subscriber.names(scope).forEach(name -> unsubscribe(subscriber, scope, name));
      }
    }
  }

  /** Delivers to the channel's subscribers, then to those of each pattern, and counts them all. */
  public int publish(byte[] channel, byte[] payload) {
    int receivers = deliver(Scope.CHANNEL, channel, payload);
    if (!patterns.isEmpty()) {
      for (Topic pattern : patternIndex.matching(channel)) {
        receivers += pattern.deliver(Scope.PATTERN, channel, payload);
      }
    }
    return receivers;
  }

  public int publishToShard(byte[] channel, byte[] payload) {
    return deliver(Scope.SHARD, channel, payload);
  }

  public void relayThrough(Relay relay) {
    this.relay = relay;
  }

  /** Whether a publisher that can wait should. */
  public boolean isRelayBehind() {
    return relay != null && relay.isBehind();
  }

  /** Publishes a client's message, here and through any relay, and counts the receivers here. */
  public int publishEverywhere(Scope scope, byte[] channel, byte[] payload) {
    if (relay != null) {
      relay.take(new Message(scope, channel, channel, payload));
    }
    return scope == Scope.SHARD ? publishToShard(channel, payload) : publish(channel, payload);
  }

  /** Whether {@link #publish} could reach anybody. */
  public boolean hasListeners() {
    return !channels.isEmpty() || !patterns.isEmpty();
  }

  public int topicCount(Scope scope) {
    return topics(scope).size();
  }

  public List<byte[]> topicNames(Scope scope) {
    List<byte[]> names = new ArrayList<>();
    topics(scope).forEach(topic -> names.add(topic.key()));
    return names;
  }

  /** One step of a scan; see {@link ByteTable#scan}. */
  public long scanTopics(Scope scope, long cursor, long count, Consumer<byte[]> visitor) {
    return topics(scope).scan(cursor, count, topic -> visitor.accept(topic.key()));
  }

  public int subscriberCount(Scope scope, byte[] name) {
    Topic topic = topics(scope).get(name);
    return topic == null ? 0 : topic.subscribers.size();
  }

  private int deliver(Scope scope, byte[] channel, byte[] payload) {
    Topic topic = topics(scope).get(channel);
    return topic == null ? 0 : topic.deliver(scope, channel, payload);
  }

  private ByteTable<Topic> topics(Scope scope) {
    return switch (scope) {
      case CHANNEL -> channels;
      case PATTERN -> patterns;
      case SHARD -> shardChannels;
    };
  }
}
