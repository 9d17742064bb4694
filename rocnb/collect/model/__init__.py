"""What the collector recorded of the model: operators, modules, graphs and memory."""

from rocnb.collect.model.assemble import with_model

__all__ = ["with_model"]
