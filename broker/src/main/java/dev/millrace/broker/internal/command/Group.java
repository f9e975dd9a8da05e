package dev.millrace.broker.internal.command;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The heading that a command is documented under, and the ACL category that it implies. */
public enum Group {
  GENERIC(Category.KEYSPACE),
  STRING(Category.STRING),
  LIST(Category.LIST),
  HASH(Category.HASH),
  SET(Category.SET),
  SORTED_SET(Category.SORTEDSET),
  BITMAP(Category.BITMAP),
  HYPERLOGLOG(Category.HYPERLOGLOG),
  GEO(Category.GEO),
  STREAM(Category.STREAM),
  QUEUE(Category.QUEUE),
  PUBSUB(null),
  TRANSACTIONS(Category.TRANSACTION),
  SCRIPTING(Category.SCRIPTING),
  CONNECTION(Category.CONNECTION),
  CLUSTER(null),
  SERVER(null);

  final @Nullable Category category;

  Group(@Nullable Category category) {
    this.category = category;
  }

  /** As {@code COMMAND DOCS} names it. */
  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
