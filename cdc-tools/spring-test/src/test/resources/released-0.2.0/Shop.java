package shop;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;

/** Prints the name of product 1, as its cache has it, whenever that changes. */
@EnableCaching
@SpringBootApplication
public class Shop {
    public static void main(String[] args) throws InterruptedException {
        Products products = SpringApplication.run(Shop.class, args).getBean(Products.class);
        for (String shown = ""; ; Thread.sleep(100)) {
            String name = products.nameOf(1);
            if (!name.equals(shown)) {
                System.out.println("Product 1 is " + name);
            }
            shown = name;
        }
    }

    @Bean
    CacheManager caches() {
        return new ConcurrentMapCacheManager("products");
    }
}
