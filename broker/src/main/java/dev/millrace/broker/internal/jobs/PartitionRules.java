package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.effect.EffectReader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * The rules for the keys of a sharded queue's partitions, and for the ids that they generate. A key
 * is {@code name#index{tag}}, where the hash tag is a number that is chosen for its slot.
 *
 * <p>Only the broker makes such keys; clients ask for them with {@code QUEUE.PARTITIONS}. The Java
 * client does read a queue's name out of a key, and its {@code PartitionRulesTest} holds that to
 * the rule here.
 */
public final class PartitionRules {
  /** The count is limited because a worker has a connection for each partition. */
  public static final int MAX_COUNT = 256;

  /** The name is limited because each partition's key repeats it. */
  public static final int MAX_NAME_BYTES = 512;

  private static final int NO_PARTITION = -1;

  /** The last three digits of an id that a partition generates are its index. */
  private static final int INDEX_RANGE = 1000;

  private static final Pattern KEY = Pattern.compile("([^{]+)#(\\d{1,3})\\{\\d+}");

  private PartitionRules() {}

  /**
   * Deals partitions to the shards in turn. The name decides where that begins, so that many small
   * queues spread too.
   *
   * @param name without an opening brace, which would begin the hash tag
   * @param shards the slots of each, of which it has at least one
   */
  public static List<byte[]> deal(byte[] name, int count, List<IntPredicate> shards) {
    List<byte[]> keys = new ArrayList<>();
    int first = HashSlot.of(name);
    int tag = first;
    for (int index = 0; index < count; index++) {
      tag = nextTag(tag + 1, shards.get((first + index) % shards.size()));
      keys.add(Bytes.of(Bytes.text(name) + "#" + index + "{" + tag + "}"));
    }
    return keys;
  }

  private static int nextTag(int from, IntPredicate slots) {
    int tag = from;
    while (!slots.test(HashSlot.of(Bytes.of(Integer.toString(tag))))) {
      tag++;
    }
    return tag;
  }

  static List<byte[]> read(EffectReader in) {
    List<byte[]> keys = new ArrayList<>();
    for (int left = in.getInt(); left > 0; left--) {
      keys.add(in.getBytes());
    }
    return keys;
  }

  static boolean areInOrder(List<byte[]> keys) {
    return keys.size() <= MAX_COUNT
        && IntStream.range(0, keys.size()).allMatch(index -> indexOf(keys.get(index)) == index);
  }

  /** How the keys of a queue's partitions begin. */
  public static byte[] prefixOf(byte[] name) {
    return Bytes.of(Bytes.text(name) + "#");
  }

  /** The name of the queue that has this key, as its own or as a partition's. */
  public static byte[] queueOf(byte[] key) {
    Matcher parts = KEY.matcher(Bytes.text(key));
    return parts.matches() ? Bytes.of(parts.group(1)) : key;
  }

  public static boolean isPartitionOf(byte[] name, byte[] key) {
    Matcher parts = KEY.matcher(Bytes.text(key));
    return parts.matches() && parts.group(1).equals(Bytes.text(name));
  }

  /**
   * The number in the id that the queue at this key generates for its {@code count}th job. A
   * partition appends its index, so that no other partition generates the same id.
   */
  static long idNumber(byte[] key, long count) {
    int index = indexOf(key);
    return index == NO_PARTITION ? count : count * INDEX_RANGE + index;
  }

  /** The reverse of {@link #idNumber}, or 0 if the number belongs to another partition. */
  static long countInId(byte[] key, long idNumber) {
    int index = indexOf(key);
    if (index == NO_PARTITION) {
      return idNumber;
    }
    return idNumber % INDEX_RANGE == index ? idNumber / INDEX_RANGE : 0;
  }

  private static int indexOf(byte[] key) {
    // Every generated id asks, and nearly every other key fails this quick test.
    if (key.length < 2 || key[key.length - 1] != '}' || key[key.length - 2] > '9') {
      return NO_PARTITION;
    }
    Matcher parts = KEY.matcher(Bytes.text(key));
    return parts.matches() ? Integer.parseInt(parts.group(2)) : NO_PARTITION;
  }
}
