package dev.millrace.broker.internal.pubsub;

import java.util.Arrays;
import java.util.EnumSet;
import java.util.Set;

/** A letter of {@code notify-keyspace-events}: a class of events, or a kind of channel. */
public enum NotifyFlag {
  GENERIC('g'),
  STRING('$'),
  LIST('l'),
  SET('s'),
  HASH('h'),
  SORTED_SET('z'),
  EXPIRED('x'),
  EVICTED('e'),
  STREAM('t'),
  MODULE('d'),
  ARRAY('a'),
  NEW_KEY('n'),
  OVERWRITTEN('o'),
  TYPE_CHANGED('c'),
  KEYSPACE('K'),
  KEYEVENT('E'),
  KEY_MISS('m'),
  SUBKEYSPACE('S'),
  SUBKEYEVENT('T'),
  SUBKEYSPACE_ITEM('I'),
  SUBKEYSPACE_EVENT('V');

  private final char letter;

  NotifyFlag(char letter) {
    this.letter = letter;
  }

  /** Throws {@link IllegalArgumentException}, with Redis's words, for an unknown letter. */
  public static Set<NotifyFlag> parse(String letters) {
    Set<NotifyFlag> flags = EnumSet.noneOf(NotifyFlag.class);
    for (int i = 0; i < letters.length(); i++) {
      char letter = letters.charAt(i);
      flags.addAll(letter == 'A' ? meantByA() : EnumSet.of(byLetter(letter)));
    }
    return flags;
  }

  /** As {@code CONFIG GET} shows them. Like Redis, it hides n, o and c beside A. */
  public static String format(Set<NotifyFlag> flags) {
    boolean all = flags.containsAll(meantByA());
    StringBuilder letters = new StringBuilder(all ? "A" : "");
    for (NotifyFlag flag :
        all ? EnumSet.range(KEYSPACE, SUBKEYSPACE_EVENT) : Arrays.asList(values())) {
      if (flags.contains(flag)) {
        letters.append(flag.letter);
      }
    }
    return letters.toString();
  }

  private static Set<NotifyFlag> meantByA() {
    return EnumSet.range(GENERIC, ARRAY);
  }

  private static NotifyFlag byLetter(char letter) {
    return Arrays.stream(values())
        .filter(flag -> flag.letter == letter)
        .findAny()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'."));
  }
}
