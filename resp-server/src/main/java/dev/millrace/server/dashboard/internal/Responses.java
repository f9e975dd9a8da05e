package dev.millrace.server.dashboard.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;

/** Makes responses, each with the headers that keep a browser from trusting what is in it. */
final class Responses {
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
          + " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
          + " require-trusted-types-for 'script'; trusted-types 'none'";

  private Responses() {}

  static FullHttpResponse text(HttpResponseStatus status, String text) {
    return of(status, "text/plain; charset=utf-8", text.getBytes(UTF_8));
  }

  static FullHttpResponse of(HttpResponseStatus status, String type, byte[] body) {
    FullHttpResponse response =
        new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status, Unpooled.wrappedBuffer(body));
    HttpUtil.setContentLength(response, body.length);
    describe(response, type);
    return response;
  }

  private static void describe(HttpResponse response, String type) {
    response
        .headers()
        .set("content-type", type)
        .set("content-security-policy", POLICY)
        .set("x-content-type-options", "nosniff")
        .set("cross-origin-resource-policy", "same-origin")
        .set("referrer-policy", "same-origin")
        .set("cache-control", "no-store");
  }
}
