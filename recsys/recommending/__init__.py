"""Using a trained model: scorers, rules, lists, reasons, metrics and exports."""
