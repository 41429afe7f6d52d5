<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
    <modelVersion>4.0.0</modelVersion>

    <parent>
        <groupId>io.trino.plugin.icebergmv</groupId>
        <artifactId>iceberg-mv-root</artifactId>
        <version>483.1-SNAPSHOT</version>
    </parent>

    <artifactId>server-mv</artifactId>
    <description>The coordinator extension that answers base-table queries from views</description>

    <dependencies>
        <dependency>
            <groupId>io.trino.plugin.icebergmv</groupId>
            <artifactId>mv-common</artifactId>
            <version>${project.version}</version>
        </dependency>

        <!-- The page's graph and chart. Both have the MIT licence, which is packaged with them -->
        <dependency>
            <groupId>org.webjars.npm</groupId>
            <artifactId>cytoscape</artifactId>
            <version>3.33.1</version>
            <scope>runtime</scope>
        </dependency>

        <dependency>
            <groupId>org.webjars.npm</groupId>
            <artifactId>uplot</artifactId>
            <version>1.6.30</version>
            <scope>runtime</scope>
        </dependency>

        <dependency>
            <groupId>io.trino</groupId>
            <artifactId>trino-main</artifactId>
            <scope>provided</scope>
        </dependency>

        <dependency>
            <groupId>io.trino.plugin.icebergmv</groupId>
            <artifactId>plugin-mv</artifactId>
            <version>${project.version}</version>
            <scope>test</scope>
        </dependency>

        <dependency>
            <groupId>io.trino.plugin.icebergmv</groupId>
            <artifactId>plugin-mv</artifactId>
            <version>${project.version}</version>
            <type>test-jar</type>
            <scope>test</scope>
        </dependency>

        <dependency>
            <groupId>io.trino</groupId>
            <artifactId>trino-testing</artifactId>
            <scope>test</scope>
        </dependency>

        <dependency>
            <groupId>io.trino</groupId>
            <artifactId>trino-tpch</artifactId>
            <scope>test</scope>
        </dependency>

        <dependency>
            <groupId>io.trino</groupId>
            <artifactId>trino-main</artifactId>
            <type>test-jar</type>
            <scope>test</scope>
        </dependency>

        <dependency>
            <groupId>io.trino.plugin.icebergmv</groupId>
            <artifactId>testing-aws</artifactId>
            <version>${project.version}</version>
            <scope>test</scope>
        </dependency>

        <!-- These two make the REST catalog server -->
        <dependency>
            <groupId>com.h2database</groupId>
            <artifactId>h2</artifactId>
            <scope>test</scope>
        </dependency>

        <dependency>
            <groupId>org.apache.iceberg</groupId>
            <artifactId>iceberg-core</artifactId>
            <version>${dep.iceberg.version}</version>
            <classifier>tests</classifier>
            <scope>test</scope>
        </dependency>

        <dependency>
            <groupId>org.assertj</groupId>
            <artifactId>assertj-core</artifactId>
            <scope>test</scope>
        </dependency>

        <dependency>
            <groupId>org.junit.jupiter</groupId>
            <artifactId>junit-jupiter</artifactId>
            <scope>test</scope>
        </dependency>
    </dependencies>

    <build>
        <plugins>
            <plugin>
                <!-- The extension is installed as one jar -->
                <groupId>org.apache.maven.plugins</groupId>
                <artifactId>maven-shade-plugin</artifactId>
                <version>3.6.1</version>
                <executions>
                    <execution>
                        <goals>
                            <goal>shade</goal>
                        </goals>
                        <configuration>
                            <createDependencyReducedPom>false</createDependencyReducedPom>
                            <artifactSet>
                                <includes>
                                    <include>io.trino.plugin.icebergmv:mv-common</include>
                                    <include>org.webjars.npm:*</include>
                                </includes>
                            </artifactSet>
                            <filters>
                                <filter>
                                    <artifact>org.webjars.npm:*</artifact>
                                    <includes>
                                        <include>**/pom.properties</include>
                                        <include>**/LICENSE</include>
                                        <include>**/dist/*.min.js</include>
                                        <include>**/dist/*.min.css</include>
                                    </includes>
                                </filter>
                            </filters>
                        </configuration>
                    </execution>
                </executions>
            </plugin>

            <plugin>
                <groupId>org.apache.maven.plugins</groupId>
                <artifactId>maven-dependency-plugin</artifactId>
                <executions>
                    <execution>
                        <id>trino-class-path</id>
                        <goals>
                            <goal>build-classpath</goal>
                        </goals>
                        <configuration>
                            <includeScope>compile</includeScope>
                            <excludeGroupIds>${project.groupId}</excludeGroupIds>
                            <outputFile>${project.build.directory}/trino.classpath</outputFile>
                        </configuration>
                    </execution>
                </executions>
            </plugin>
        </plugins>
    </build>
</project>
