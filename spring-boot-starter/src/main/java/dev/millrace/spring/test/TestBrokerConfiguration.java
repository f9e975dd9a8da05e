package dev.millrace.spring.test;

import dev.millrace.server.junit.MillraceServer;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The beans of a {@link MillraceSpringTest}. */
@Configuration(proxyBeanMethods = false)
class TestBrokerConfiguration {
  @Bean
  MillraceServer millraceServer() {
    return MillraceServer.start();
  }

  @Bean
  TestBroker millraceBroker(MillraceServer server, BeanFactory beans) {
    return new TestBroker(server, beans);
  }
}
