package dev.millrace.compat.differential;

import static java.util.stream.Collectors.joining;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * One RESP value, with its type byte. Text is Latin-1, so a character is a byte.
 *
 * <p>Every null has the type {@code _}; RESP2's two kinds keep their wire form as text.
 */
record Frame(char type, String text, List<Frame> items) {
  static Frame scalar(char type, String text) {
    return new Frame(type, text, List.of());
  }

  Frame withItems(List<Frame> newItems) {
    return new Frame(type, text, newItems);
  }

  Frame item(int index) {
    return items.get(index);
  }

  boolean isError() {
    return type == '-';
  }

  boolean isPush() {
    return type == '>';
  }

  boolean isAggregate() {
    return "*%~>".indexOf(type) >= 0;
  }

  long number() {
    return Long.parseLong(text);
  }

  List<String> texts() {
    return items.stream().map(Frame::text).toList();
  }

  /** The items, in runs of {@code size}. */
  List<List<Frame>> groups(int size) {
    return IntStream.iterate(0, start -> start < items.size(), start -> start + size)
        .mapToObj(start -> items.subList(start, Math.min(start + size, items.size())))
        .toList();
  }

  Map<String, Frame> asMap() {
    Map<String, Frame> map = new LinkedHashMap<>();
    groups(2).forEach(pair -> map.put(pair.get(0).text(), pair.get(1)));
    return map;
  }

  @Override
  public String toString() {
    return isAggregate()
        ? items.stream().map(Frame::toString).collect(joining(" ", type + "[", "]"))
        : type + Command.quoted(text);
  }
}
