name: shop
version: 1.0.0
config-version: 2
profile: sandbox

flags:
  send_anonymous_usage_stats: false
  require_certificate_validation: true

models:
  shop:
    +persist_docs:
      relation: true
      columns: true
