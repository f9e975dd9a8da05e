package dev.millrace.broker.internal.pubsub;

import dev.millrace.broker.internal.bytes.Bytes;

/** A keyspace notification's name and class. Each family declares its own beside its handlers. */
public final class Event {
  public static final Event DEL = new Event(NotifyFlag.GENERIC, "del");
  public static final Event EXPIRE = new Event(NotifyFlag.GENERIC, "expire");
  public static final Event PERSIST = new Event(NotifyFlag.GENERIC, "persist");
  public static final Event EXPIRED = new Event(NotifyFlag.EXPIRED, "expired");
  public static final Event EVICTED = new Event(NotifyFlag.EVICTED, "evicted");
  public static final Event NEW = new Event(NotifyFlag.NEW_KEY, "new");
  public static final Event KEY_MISS = new Event(NotifyFlag.KEY_MISS, "keymiss");
  public static final Event OVERWRITTEN = new Event(NotifyFlag.OVERWRITTEN, "overwritten");
  public static final Event TYPE_CHANGED = new Event(NotifyFlag.TYPE_CHANGED, "type_changed");

  final NotifyFlag eventClass;
  final byte[] name;

  public Event(NotifyFlag eventClass, String name) {
    this.eventClass = eventClass;
    this.name = Bytes.of(name);
  }
}
