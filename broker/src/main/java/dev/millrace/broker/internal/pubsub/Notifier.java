package dev.millrace.broker.internal.pubsub;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Longs;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.Set;

/** Publishes keyspace notifications, as far as {@code notify-keyspace-events} asks for them. */
public final class Notifier {
  private static final byte[] KEYSPACE = Bytes.of("__keyspace@");
  private static final byte[] KEYEVENT = Bytes.of("__keyevent@");
  private static final byte[] SUBKEYSPACE = Bytes.of("__subkeyspace@");
  private static final byte[] SUBKEYEVENT = Bytes.of("__subkeyevent@");
  private static final byte[] SUBKEYSPACE_ITEM = Bytes.of("__subkeyspaceitem@");
  private static final byte[] SUBKEYSPACE_EVENT = Bytes.of("__subkeyspaceevent@");
  private static final byte[] AFTER_DATABASE = Bytes.of("__:");
  private static final byte[] BAR = {'|'};
  private static final byte[] COLON = {':'};
  private static final byte[] NEWLINE = {'\n'};
  private static final int SUBKEY_CHANNELS =
      bit(NotifyFlag.SUBKEYSPACE)
          | bit(NotifyFlag.SUBKEYEVENT)
          | bit(NotifyFlag.SUBKEYSPACE_ITEM)
          | bit(NotifyFlag.SUBKEYSPACE_EVENT);

  private final PubSub pubSub;
  private int enabled;

  public Notifier(PubSub pubSub) {
    this.pubSub = pubSub;
  }

  public void enableOnly(Set<NotifyFlag> flags) {
    enabled = flags.stream().mapToInt(Notifier::bit).sum();
  }

  public boolean wantsSubkeys() {
    return (enabled & SUBKEY_CHANNELS) != 0 && pubSub.hasListeners();
  }

  public void publish(int database, byte[] key, Event event) {
    if (has(event.eventClass) && pubSub.hasListeners()) {
      publishKey(database, key, event.name);
    }
  }

  /** Publishes which fields of a key an event touched. */
  public void publishSubkeys(int database, byte[] key, Event event, List<byte[]> subkeys) {
    if (!has(event.eventClass) || subkeys.isEmpty() || !wantsSubkeys()) {
      return;
    }
    byte[] list = lengthPrefixed(subkeys);
    if (has(NotifyFlag.SUBKEYSPACE)) {
      pubSub.publish(channel(SUBKEYSPACE, database, key), join(event.name, BAR, list));
    }
    if (has(NotifyFlag.SUBKEYEVENT)) {
      byte[] payload = join(lengthPrefixed(List.of(key)), BAR, list);
      pubSub.publish(channel(SUBKEYEVENT, database, event.name), payload);
    }
    // A line break in the key would make these channels' names ambiguous.
    if (has(NotifyFlag.SUBKEYSPACE_ITEM) && Bytes.text(key).indexOf('\n') < 0) {
      for (byte[] subkey : subkeys) {
        pubSub.publish(channel(SUBKEYSPACE_ITEM, database, join(key, NEWLINE, subkey)), event.name);
      }
    }
    if (has(NotifyFlag.SUBKEYSPACE_EVENT)) {
      pubSub.publish(channel(SUBKEYSPACE_EVENT, database, join(event.name, BAR, key)), list);
    }
  }

  private void publishKey(int database, byte[] key, byte[] eventName) {
    if (has(NotifyFlag.KEYSPACE)) {
      pubSub.publish(channel(KEYSPACE, database, key), eventName);
    }
    if (has(NotifyFlag.KEYEVENT)) {
      pubSub.publish(channel(KEYEVENT, database, eventName), key);
    }
  }

  private boolean has(NotifyFlag flag) {
    return (enabled & bit(flag)) != 0;
  }

  @SuppressWarnings("EnumOrdinal") // The mask is never stored.
  private static int bit(NotifyFlag flag) {
    return 1 << flag.ordinal();
  }

  private static byte[] channel(byte[] prefix, int database, byte[] suffix) {
    return join(prefix, Longs.format(database), AFTER_DATABASE, suffix);
  }

  private static byte[] lengthPrefixed(List<byte[]> names) {
    ByteArrayOutputStream list = new ByteArrayOutputStream();
    for (byte[] name : names) {
      if (list.size() > 0) {
        list.write(',');
      }
      list.writeBytes(join(Longs.format(name.length), COLON, name));
    }
    return list.toByteArray();
  }

  private static byte[] join(byte[]... parts) {
    int length = 0;
    for (byte[] part : parts) {
      length += part.length;
    }
    byte[] joined = new byte[length];
    int position = 0;
    for (byte[] part : parts) {
      System.arraycopy(part, 0, joined, position, part.length);
      position += part.length;
    }
    return joined;
  }
}
