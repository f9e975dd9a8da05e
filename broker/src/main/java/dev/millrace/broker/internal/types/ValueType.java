package dev.millrace.broker.internal.types;

import java.util.function.LongFunction;

/**
 * A kind of value.
 *
 * @param name what {@code TYPE} replies
 * @param code its number in the stored format
 * @param factory makes an empty value, given a seed for any hash table that it will need
 */
public record ValueType<V extends Value>(
    String name, int code, Class<V> javaClass, LongFunction<V> factory) {}
