package dev.millrace.client.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** A command and its arguments. It must not change once it is sent. */
public final class Request {
  final String command;

  /** Each is a {@code String}, {@code byte[]} or {@code Long}. */
  final List<Object> arguments = new ArrayList<>();

  final List<String> groups = new ArrayList<>();

  boolean timesOut = true;

  private int keyPosition;

  public Request(String command) {
    this.command = command;
  }

  /** Adds the key that chooses the shard of a cluster. By default the first argument does. */
  public Request addKey(String key) {
    keyPosition = arguments.size();
    return add(key);
  }

  /** Adds the key of a group, whose commands must take effect in the order that they are sent. */
  public Request addGroup(String key) {
    groups.add(key);
    return add(key);
  }

  public Request add(String text) {
    arguments.add(requireNonNull(text));
    return this;
  }

  public Request add(byte[] bytes) {
    arguments.add(bytes);
    return this;
  }

  public Request add(long number) {
    arguments.add(number);
    return this;
  }

  /** Adds milliseconds, rounded up so that a positive duration never becomes zero. */
  public Request add(Duration duration) {
    return add(millisOf(duration));
  }

  /** Rounded up, so that nothing comes early. */
  public static long millisOf(Duration duration) {
    return duration.plusNanos(999_999).toMillis();
  }

  public Request add(Instant time) {
    return add(time.toEpochMilli());
  }

  /** Lets it wait for the broker until the transport is closed, and so keep its place in line. */
  public Request withoutTimeout() {
    timesOut = false;
    return this;
  }

  /** Whether it names a {@linkplain #addGroup group}. */
  public boolean hasGroup() {
    return !groups.isEmpty();
  }

  /** A request with the same arguments, to which more can be added. */
  public Request copy() {
    Request copy = new Request(command);
    copy.arguments.addAll(arguments);
    copy.groups.addAll(groups);
    copy.timesOut = timesOut;
    copy.keyPosition = keyPosition;
    return copy;
  }

  /** The command's name and its arguments, as they are sent. */
  public List<byte[]> words() {
    List<byte[]> words = new ArrayList<>(List.of(bytesOf(command)));
    arguments.forEach(argument -> words.add(bytesOf(argument)));
    return words;
  }

  /** The size of its binary arguments, which are the ones that can be large. */
  long valueBytes() {
    return arguments.stream()
        .mapToLong(argument -> argument instanceof byte[] bytes ? bytes.length : 0)
        .sum();
  }

  byte[] key() {
    return arguments.isEmpty() ? new byte[0] : bytesOf(arguments.get(keyPosition));
  }

  static byte[] bytesOf(Object argument) {
    return argument instanceof byte[] bytes ? bytes : argument.toString().getBytes(UTF_8);
  }
}
