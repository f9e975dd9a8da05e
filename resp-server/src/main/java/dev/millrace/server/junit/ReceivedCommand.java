package dev.millrace.server.junit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A command as a client sent it. */
public final class ReceivedCommand {
  final byte[][] words;

  ReceivedCommand(byte[][] words) {
    this.words = words;
  }

  /** In upper case. */
  public String name() {
    return new String(words[0], UTF_8).toUpperCase(Locale.ROOT);
  }

  /** What follows the name, as UTF-8. */
  public List<String> arguments() {
    return rest().map(word -> new String(word, UTF_8)).toList();
  }

  /** One of the {@link #arguments}, exactly. */
  public byte[] argumentBytes(int index) {
    return words[1 + index].clone();
  }

  /** As one would type it into redis-cli: {@code SET greeting "hello there"}. */
  @Override
  public String toString() {
    return Stream.concat(Stream.of(name()), rest().map(DatabaseDump::word)).collect(joining(" "));
  }

  private Stream<byte[]> rest() {
    return Arrays.stream(words, 1, words.length);
  }
}
